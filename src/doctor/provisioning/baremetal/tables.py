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
from doctor.provisioning.baremetal.handlers import Outcome
from doctor.provisioning.baremetal.states import Operation, State

# Whoever changes anything about a node locks this row first.
nodes = table(
    'baremetal_nodes',
    key('id', Id),
    optional('name', Name),
    required('state', word_of(State)),
    required('waiting_for', sa.JSON),
    required('reason', Text),
    optional('wait_id', Id),  # the open wait
    required('changed_at', Time),
    required('described_at', Time),
    required('heard_at', Time),
    optional('look_at', Time),
    # Counts the reasons to look, so that none is lost during a look.
    required('prompts', sa.BigInteger),
    sa.Index(None, 'look_at'),
)

# Ironic's ports and port groups, each with its latest Neutron port.
ports = table(
    'baremetal_ports',
    key('node_id', Id),
    key('id', Id),
    required('kind', Word),
    optional('mac_address', Word),
    optional('vif_id', Id),
    optional('network', Name),
    optional('network_status', Word),
    optional('network_status_at', Time),
    sa.Index(None, 'mac_address'),
    sa.Index(None, 'vif_id'),
)

# The columns are the fields of `Wait`.
waits = table(
    'baremetal_waits',
    key('id', Id),
    required('node_id', Id),
    required('operation', word_of(Operation)),
    required('handlers', sa.JSON),
    required('vifs', sa.JSON),
    required('outcome', word_of(Outcome)),
    required('reason', Text),
    required('started_at', Time),
    required('deadline', Time),
    optional('ended_at', Time),
    sa.Index(None, 'node_id', 'started_at'),
    sa.Index(None, 'ended_at'),
)

events = table(
    'baremetal_events',
    key('id', Serial),
    required('node_id', Id),
    required('name', Name),
    optional('vif_id', Id),
    required('body', Text),
    required('sender', Name),
    required('received_at', Time),
    required('expected', sa.Boolean),
    required('used', sa.Boolean),
    sa.Index(None, 'node_id'),
    sa.Index(None, 'vif_id'),
    sa.Index(None, 'received_at'),
)
