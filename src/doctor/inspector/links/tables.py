import sqlalchemy as sa

from doctor.core.schema import (
    Id,
    Name,
    Record,
    Text,
    Time,
    Word,
    key,
    optional,
    required,
    table,
    word_of,
)
from doctor.inspector.links.cuts import Level
from doctor.inspector.links.mark_plan import State
from doctor.messages import NamedPort

# The columns are the fields of `Cover`.
covers = table(
    'fault_ports',
    key('fault_id', Id),
    key('port_id', Id),
    required('told_as', Id),
    required('port', Record(NamedPort)),
    required('carrier_id', Id),
    required('host', Name),
    required('level', word_of(Level)),
    required('told_at', Time),
    required('checked', sa.Boolean),
    optional('ended_at', Time),
    optional('cause', Word),
    sa.Index(None, 'port_id'),
    sa.Index(None, 'ended_at'),
)

# The columns are the fields of `Mark`.
marks = table(
    'port_marks',
    key('port_id', Id),
    required('state', word_of(State)),
    required('reason', Text),
    required('changed_at', Time),
    required('revision', sa.BigInteger),
    optional('fault_id', Id),
    sa.Index(None, 'state'),
)

# Every `doctor port set` that was sent to Neutron.
settings = table(
    'port_settings',
    key('id', Id),
    required('port_id', Id),
    required('at', Time),
    required('operator', Name),
    required('data_plane', Word),
    required('reason', Text),
    required('result', Text),
    sa.Index(None, 'port_id', 'at'),
)
