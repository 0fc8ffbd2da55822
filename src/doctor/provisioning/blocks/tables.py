import sqlalchemy as sa

from doctor.core.schema import (
    Id,
    Name,
    Serial,
    Text,
    Time,
    Word,
    key,
    optional,
    required,
    table,
    word_of,
)
from doctor.provisioning.blocks.entry import State, Status

_Key = sa.String(320)  # TYPE/ID

objects = table(
    'provisioning_objects',
    key('object_key', _Key),
    required('object_type', Id),
    required('object_id', Name),
    optional('project_id', Name),
    required('status', word_of(Status)),
    required('since', Time),
    required('changed_at', Time),
    optional('hold', Text),  # `Hold`, as JSON
    required('held', sa.Boolean),
    optional('owed', Word),
    required('alarmed', sa.Boolean),
    sa.Index(None, 'object_id'),
    sa.Index(None, 'status', 'changed_at'),
    sa.Index(None, 'held'),
    sa.Index(None, 'owed'),
)

# The columns are the fields of `Block`, and its place.
blocks = table(
    'provisioning_blocks',
    key('id', Id),
    required('object_key', _Key),
    required('entity', Name),
    required('generation', sa.BigInteger),
    required('state', word_of(State)),
    required('since', Time),
    optional('deadline', Time),
    required('changed_at', Time),
    required('changed_by', Name),
    required('detail', Text),
    sa.Index(None, 'object_key'),
    sa.Index(None, 'state', 'deadline'),
)

agents = table(
    'provisioning_agents',
    key('entity', Word),
    key('host', Name),
    required('networks', sa.JSON),
    required('vnic_types', sa.JSON),
    required('registered_at', Time),
)

# Events that have yet to be published to `[provisioning] notification_topics`.
announcements = table(
    'provisioning_announcements',
    key('id', Serial),
    required('event', Text),
)
