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
from doctor.inspector.evacuation.record import Stage

# The columns are the fields of `Evacuation`.
evacuations = table(
    'evacuations',
    key('fault_id', Id),
    key('server_id', Id),
    required('was', Name),
    required('rank', sa.Integer),
    optional('group_id', Id),
    required('since', Time),
    required('stage', word_of(Stage)),
    required('reason', Text),
    required('tries', sa.Integer),
    required('earlier_migrations', sa.JSON),
    optional('destination', Name),
    sa.Index(None, 'stage'),
)
