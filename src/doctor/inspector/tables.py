import sqlalchemy as sa

from doctor.core.schema import (
    Id,
    Name,
    Record,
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
from doctor.inspector.faults.fault import Disabling, Fence, ForceDown, State
from doctor.inspector.recovery.server_plan import Step
from doctor.inspector.telling.told import Said
from doctor.inventory.subjects import Rule, Scope, Subject

# The columns are the fields of `Fault`, and four to find and lock it by.
faults = table(
    'faults',
    key('id', Id),
    required('key', Name),
    required('type', Name),
    required('rule', Record(Rule)),
    required('subject', Record(Subject)),
    required('host', Name),
    required('scope', word_of(Scope)),
    # The key, until the fault is cleared. Being unique, it makes concurrent
    # reports into one fault.
    optional('open_key', Name),
    required('version', sa.BigInteger),
    required('state', word_of(State)),
    required('reason', Text),
    optional('problem', Text),
    required('opened_at', Time),
    required('last_down_at', Time),
    optional('closed_at', Time),
    required('reports', sa.Integer),
    required('withdrawn', sa.Boolean),
    required('established', sa.Boolean),
    optional('quiet_until', Time),
    required('disabling', word_of(Disabling)),
    optional('part_of', Id),
    required('folded_late', sa.Boolean),
    optional('fenced_at', Time),
    optional('fenced_by', Name),
    optional('vouched_at', Time),
    optional('alive_at', Time),
    required('doubted', sa.Boolean),
    optional('obscured_at', Time),
    required('fence', Record(Fence)),
    required('admitted', sa.Boolean),
    required('rehearsed', sa.Boolean),
    required('taken_back', sa.Boolean),
    required('refenced', sa.Integer),
    required('quarantined', sa.Boolean),
    required('force_down', word_of(ForceDown)),
    optional('force_may_land_until', Time),
    required('surveyed', sa.Boolean),
    optional('service_updated_at', Time),
    optional('service_settings', Text),
    optional('heartbeat_at', Time),
    optional('previous_heartbeat_at', Time),
    sa.UniqueConstraint('open_key'),
    sa.Index(None, 'part_of'),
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
    key('key', Name),  # as a fault's
    key('witness', Name),
    key('check', Id),
    optional('down_at', Time),
    optional('up_at', Time),
    optional('suspected_at', Time),
)

silences = table(
    'silences',
    key('id', Id),
    required('owner', Name),
    required('reason', Text),
    optional('host', Name),
    optional('domain', Name),
    optional('type', Name),
    required('created_at', Time),
    required('expires_at', Time),
    optional('ended_by', Name),
    sa.Index(None, 'expires_at'),
)
