"""The stored inventory. Only the inspector writes it."""

import sqlalchemy as sa

from doctor.core.schema import Id, Name, Time, key, optional, required, table

hosts = table(
    'hosts',
    key('name', Name),
    required('aliases', sa.JSON),
    required('changed_at', Time),
    sa.Index(None, 'changed_at'),
)

# A copy of the inspector's map, for the API and for a start without Nova.
servers = table(
    'servers',
    key('id', Id),
    required('name', Name),
    required('project_id', Name),
    required('user_id', Name),
    optional('host', Name),
    required('state', Name),
    optional('task', Name),
    required('flavor', sa.JSON),
    required('updated_at', Time),
    sa.Index(None, 'host'),
)

# Where the cloud itself listens: its APIs and its compute hosts.
addresses = table(
    'cloud_addresses',
    key('name', Name),  # a host's name or address, as the cloud gives it
    required('addresses', sa.JSON),
    required('changed_at', Time),
    sa.Index(None, 'changed_at'),
)
