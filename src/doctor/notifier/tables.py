import enum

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
    word_of,
)

ANY_RESOURCE = ''


class DeliveryState(enum.StrEnum):
    PENDING = 'pending'
    DELIVERED = 'delivered'
    FAILED = 'failed'
    CANCELLED = 'cancelled'


alarms = table(
    'alarms',
    key('alarm_id', Id),
    required('project_id', Name),
    required('user_id', Name),
    # The one resource that its query names, or ANY_RESOURCE.
    required('resource_key', Name),
    required('name', Name),
    required('description', Text),
    required('enabled', sa.Boolean),
    required('repeat_actions', sa.Boolean),
    required('severity', Word),
    required('event_rule', sa.JSON),
    required('alarm_actions', sa.JSON),
    required('ok_actions', sa.JSON),
    required('insufficient_data_actions', sa.JSON),
    required('time_constraints', sa.JSON),
    required('timestamp', Time),
    required('state', Word),
    required('state_reason', Text),
    required('state_timestamp', Time),
    sa.Index(None, 'project_id', 'resource_key'),
)

# The failures that an alarm has reported, and whose end it has not.
firings = table(
    'alarm_firings',
    key('resource_id', Id),
    key('alarm_id', Id),
    key('fault_id', Id),
    required('fired_at', Time),
    sa.Index(None, 'alarm_id'),
)

deliveries = table(
    'deliveries',
    key('id', Id),
    required('alarm_id', Id),
    required('project_id', Name),
    required('resource_id', Id),
    required('fault_id', Id),
    required('event_type', Name),
    required('url', Text),
    required('body', sa.LargeBinary),
    required('state', word_of(DeliveryState)),
    optional('holder', Id),  # the process that is sending it
    required('attempts', sa.Integer),
    optional('last_error', Text),
    required('created_at', Time),
    required('due_at', Time),
    optional('sent_at', Time),  # when the latest attempt began
    optional('finished_at', Time),
    sa.Index(None, 'state', 'due_at'),
    sa.Index(None, 'fault_id'),
    sa.Index(None, 'alarm_id'),
)
