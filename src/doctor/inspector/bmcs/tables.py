"""What is known of each BMC. No login is stored."""

import sqlalchemy as sa

from doctor.core.schema import (
    Id,
    Name,
    Text,
    Time,
    key,
    optional,
    required,
    table,
    word_of,
)
from doctor.drivers.bmc import Power

# Its holder keeps the rows up to date.
LEASE = 'bmcs'

bmcs = table(
    'bmcs',
    key('host', Name),
    # From the configuration
    required('name', Name),  # HOST of the section
    required('driver', Name),
    optional('target', Id),
    optional('unclear', Text),  # why no section is used for the host
    required('serial_is_configured', sa.Boolean),
    # What is trusted
    optional('enrolled_serial', Name),
    optional('enrolled_at', Time),
    optional('enrolled_by', Name),  # if an operator did
    optional('disproved_at', Time),  # it read off while the host lived
    # The last check
    optional('checked_at', Time),
    optional('error', Text),
    required('power', word_of(Power)),
    optional('seen_serial', Name),
    # doctor-api has no passwords, so it asks the inspector for a reading.
    required('asked', sa.Integer),
    required('answered', sa.Integer),
    sa.Index(None, 'target'),
    sa.Index(None, 'enrolled_serial'),
)
