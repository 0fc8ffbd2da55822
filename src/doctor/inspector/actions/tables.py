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

# It has one row, whose other columns are the fields of `Controls`.
controls = table(
    'action_controls',
    key('name', Word),
    required('version', sa.BigInteger),
    optional('paused_at', Time),
    optional('braked_at', Time),
)

log = table(
    'action_log',
    key('id', Id),
    required('at', Time),
    required('what', Word),
    required('who', Name),
    required('detail', Text),
    sa.Index(None, 'at'),
)
