"""Each `audience` is a project's id, or OPERATORS where hosts are named."""

import enum

import sqlalchemy as sa

from doctor.core.schema import (
    Bytes,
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
from doctor.notifier.events.event import Sign

ANY_RESOURCE = ''


class DeliveryState(enum.StrEnum):
    PENDING = 'pending'
    DELIVERED = 'delivered'
    FAILED = 'failed'
    CANCELLED = 'cancelled'


projects = table(
    'alarm_projects',
    key('project_id', Name),
    required('version', sa.BigInteger),  # raised to lock the row
    optional('quota', sa.Integer),
    required('secret', Name),
    optional('old_secret', Name),
    optional('old_secret_until', Time),
)

alarms = table(
    'alarms',
    key('alarm_id', Id),
    # New after each change, so that a stale decision loses its race.
    required('revision', Id),
    required('project_id', Name),
    required('user_id', Name),
    required('audience', Name),
    # The one resource that it is narrowed to, or ANY_RESOURCE.
    required('resource_key', Name),
    optional('resource_id', Name),
    required('type', Word),
    required('name', Name),
    required('description', Text),
    required('enabled', sa.Boolean),
    required('repeat_actions', sa.Boolean),
    required('severity', Word),
    required('rule', sa.JSON),
    required('alarm_actions', sa.JSON),
    required('ok_actions', sa.JSON),
    required('insufficient_data_actions', sa.JSON),
    required('time_constraints', sa.JSON),
    required('timestamp', Time),
    required('state', Word),
    required('state_reason', Text),
    required('state_timestamp', Time),
    sa.Index(None, 'audience', 'resource_key'),
    sa.Index(None, 'project_id'),
    sa.Index(None, 'user_id'),
)

# The columns are the fields of `Firing`, and its place.
firings = table(
    'alarm_firings',
    key('alarm_id', Id),
    key('resource_id', Name),
    required('sign', word_of(Sign)),
    required('at', Time),
    optional('fault_id', Id),
    optional('fault_opened_at', Time),
    optional('ended_at', Time),
)

history = table(
    'alarm_history',
    key('event_id', Id),
    required('alarm_id', Id),
    required('on_behalf_of', Name),
    required('audience', Name),
    required('type', Word),
    required('detail', Text),
    required('severity', Word),
    # Who acted, unless it was an event.
    optional('user_id', Name),
    optional('project_id', Name),
    required('timestamp', Time),
    sa.Index(None, 'alarm_id'),
    sa.Index(None, 'on_behalf_of'),
    sa.Index(None, 'timestamp'),
)

deliveries = table(
    'deliveries',
    key('id', Id),
    required('alarm_id', Id),
    required('project_id', Name),
    required('audience', Name),
    required('resource_id', Name),
    optional('fault_id', Id),
    required('event_type', Name),
    required('action', Word),  # 'alarm' or 'ok'
    required('url', Text),
    required('body', Bytes),
    required('state', word_of(DeliveryState)),
    optional('line', Id),  # while it is pending; see sending/lines.py
    required('position', sa.Integer),
    optional('holder', Id),  # the process that is sending it
    required('attempts', sa.Integer),
    optional('last_error', Text),
    required('created_at', Time),
    required('queued_at', Time),  # later than that, after a replay
    optional('due_at', Time),  # none while it waits in line
    optional('sent_at', Time),  # when the latest attempt began
    optional('finished_at', Time),
    sa.Index(None, 'state', 'due_at'),
    sa.Index(None, 'line', 'position'),
    sa.Index(None, 'project_id', 'created_at'),
    sa.Index(None, 'fault_id'),
    sa.Index(None, 'alarm_id', 'state'),
)

attempts = table(
    'delivery_attempts',
    key('id', Serial),
    required('delivery_id', Id),
    required('started_at', Time),
    required('ended_at', Time),
    optional('status', sa.Integer),
    optional('error', Text),
    sa.Index(None, 'delivery_id'),
)
