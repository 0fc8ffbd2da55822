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
from doctor.inspector.fault import ForceDown, State
from doctor.inspector.server_plan import Step
from doctor.inspector.told import Said

# The columns are the fields of `Fault`, with `open_host` and `version`.
faults = table(
    'faults',
    key('id', Id),
    required('type', Name),
    required('host', Name),
    # The host, until the fault is cleared. Being unique, it makes concurrent
    # reports into one fault.
    optional('open_host', Name),
    required('version', sa.BigInteger),
    required('state', word_of(State)),
    required('reason', Text),
    optional('problem', Text),
    required('opened_at', Time),
    required('last_down_at', Time),
    optional('closed_at', Time),
    required('reports', sa.Integer),
    required('withdrawn', sa.Boolean),
    optional('fenced_at', Time),
    optional('fenced_by', Name),
    optional('vouched_at', Time),
    optional('alive_at', Time),
    required('doubted', sa.Boolean),
    optional('obscured_at', Time),
    required('force_down', word_of(ForceDown)),
    optional('force_may_land_until', Time),
    required('surveyed', sa.Boolean),
    optional('service_updated_at', Time),
    optional('service_settings', Text),
    optional('heartbeat_at', Time),
    optional('previous_heartbeat_at', Time),
    sa.UniqueConstraint('open_host'),
    sa.Index(None, 'opened_at'),
    sa.Index(None, 'host', 'opened_at'),
)

# The columns are the fields of `Affected`, and the fault.
fault_servers = table(
    'fault_servers',
    key('fault_id', Id),
    key('server_id', Id),
    required('name', Name),
    required('project_id', Name),
    required('step', word_of(Step)),
    required('reason', Text),
    optional('earlier_state', Name),
    optional('asked_at', Time),
    optional('updated_at', Time),
)

# The columns are the fields of `Telling`, and its place. One row is for many
# servers, as their owners are waiting.
tellings = table(
    'fault_tellings',
    key('fault_id', Id),
    key('number', sa.Integer),
    required('at', Time),
    required('said', word_of(Said)),
    required('servers', sa.JSON),
)

timeline = table(
    'fault_timeline',
    key('id', Serial),
    required('fault_id', Id),
    required('at', Time),
    required('step', Word),
    required('detail', Text),
    optional('server_id', Id),
    sa.Index(None, 'fault_id'),
)

testimony = table(
    'testimony',
    key('host', Name),
    key('witness', Name),
    optional('down_at', Time),
    optional('up_at', Time),
)
