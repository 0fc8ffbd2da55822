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
from doctor.maintenance.rules.session import SessionState
from doctor.maintenance.rules.terms import Terms
from doctor.maintenance.rules.window import State
from doctor.maintenance.views import ProjectView

# The columns are the fields of `Session`, and one to lock it by.
sessions = table(
    'maintenance_sessions',
    key('id', Id),
    required('version', sa.BigInteger),
    required('terms', Record(Terms)),
    required('purpose', Text),
    required('created_by', Name),
    required('created_at', Time),
    required('api_url', Text),
    required('total', sa.Integer),
    required('known_faults', sa.JSON),
    required('state', word_of(SessionState)),
    required('reason', Text),
    required('announced', sa.Boolean),
    required('started', sa.Integer),
    required('done', sa.Integer),
    required('failed', sa.Integer),
    optional('cancelled_by', Name),
    required('forced', sa.Boolean),
    optional('ended_at', Time),
    sa.Index(None, 'ended_at'),
    sa.Index(None, 'created_at'),
)

windows = table(
    'maintenance_windows',
    key('id', Id),
    required('session_id', Id),
    required('position', sa.Integer),
    required('host', Name),
    # The host, until the window ends. Being unique, it keeps a host from
    # being in two sessions.
    optional('open_host', Name),
    required('state', word_of(State)),
    required('reason', Text),
    required('version', sa.BigInteger),
    required('progress', sa.JSON),  # the other fields of `Window`
    sa.UniqueConstraint('open_host'),
    sa.Index(None, 'session_id', 'position'),
    sa.Index(None, 'session_id', 'state'),
    sa.Index(None, 'session_id', 'host'),
)

# The anti-affinity groups of which a member is being disturbed.
held_groups = table(
    'maintenance_groups',
    key('group_id', Id),
    required('window_id', Id),
)

# The projects' routes answer from here, where no host is named.
project_views = table(
    'maintenance_projects',
    key('window_id', Id),
    key('project_id', Name),
    required('session_id', Id),
    required('created_at', Time),
    required('is_open', sa.Boolean),
    required('told', Record(ProjectView)),
    sa.Index(None, 'project_id', 'created_at'),
    sa.Index(None, 'session_id', 'project_id', 'is_open'),
)

timeline = table(
    'maintenance_timeline',
    key('id', Serial),
    required('session_id', Id),
    required('at', Time),
    optional('host', Name),
    optional('server_id', Id),
    required('step', Word),
    required('detail', Text),
    sa.Index(None, 'session_id', 'id'),
)
