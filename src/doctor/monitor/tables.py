import sqlalchemy as sa

from doctor.core.schema import (
    Id,
    Name,
    Text,
    Time,
    Word,
    key,
    optional,
    required,
    table,
)

monitors = table(
    'monitors',
    key('name', Id),
    required('token_digest', Id),
    required('fences', Word),
    required('hosts', sa.JSON),  # empty: any host
    required('created_at', Time),
    sa.UniqueConstraint('token_digest'),
)

reports = table(
    'reports',
    key('id', Id),
    required('received_at', Time),
    required('sender', Name),
    required('sender_fences', Word),
    required('sender_hosts', sa.JSON),
    required('type', Name),
    optional('hostname', Name),  # as the monitor wrote it
    optional('host', Name),
    required('outcome', Word),
    required('detail', Text),
    required('event', Text),  # the JSON that was sent
    required('parsed', sa.JSON),  # the fields of its `Report`
    sa.Index(None, 'received_at'),
    sa.Index(None, 'outcome', 'received_at'),
)

probe_views = table(
    'probe_views',
    key('witness', Name),
    required('at', Time),
    required('answering', sa.JSON),  # hosts
)
