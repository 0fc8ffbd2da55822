"""Rules that Aodh has keep its names, so that policy files carry over."""

from doctor.core.http.auth import ADMIN, PROJECT_MEMBER, PROJECT_READER, rule

_ALARM = '/v2/alarms/{alarm_id}'
_DELIVERY = '/v1/deliveries/{delivery_id}'

CREATE = rule(
    'telemetry:create_alarm',
    PROJECT_MEMBER,
    'Create an alarm.',
    'POST /v2/alarms',
)
LIST = rule(
    'telemetry:get_alarms', PROJECT_READER, 'List alarms.', 'GET /v2/alarms'
)
QUERY = rule(
    'telemetry:query_alarm',
    PROJECT_READER,
    'Search alarms, as a look-up by name does.',
    'POST /v2/query/alarms',
)
SHOW = rule(
    'telemetry:get_alarm', PROJECT_READER, 'Show an alarm.', f'GET {_ALARM}'
)
CHANGE = rule(
    'telemetry:change_alarm',
    PROJECT_MEMBER,
    'Change an alarm.',
    f'PUT {_ALARM}',
)
DELETE = rule(
    'telemetry:delete_alarm',
    PROJECT_MEMBER,
    'Delete an alarm.',
    f'DELETE {_ALARM}',
)
SHOW_STATE = rule(
    'telemetry:get_alarm_state',
    PROJECT_READER,
    "Show an alarm's state.",
    f'GET {_ALARM}/state',
)
CHANGE_STATE = rule(
    'telemetry:change_alarm_state',
    PROJECT_MEMBER,
    "Set an alarm's state.",
    f'PUT {_ALARM}/state',
)
HISTORY = rule(
    'telemetry:alarm_history',
    PROJECT_READER,
    "List an alarm's history.",
    f'GET {_ALARM}/history',
)
QUERY_HISTORY = rule(
    'telemetry:query_alarm_history',
    PROJECT_READER,
    'Search the history of alarms.',
    'POST /v2/query/alarms/history',
)
SHOW_QUOTAS = rule(
    'telemetry:get_quotas',
    PROJECT_READER,
    "Show a project's quota.",
    'GET /v2/quotas',
)
SET_QUOTAS = rule(
    'telemetry:update_quotas',
    ADMIN,
    "Set a project's quota.",
    'POST /v2/quotas',
)
DELETE_QUOTAS = rule(
    'telemetry:delete_quotas',
    ADMIN,
    "Return a project's quota to the default.",
    'DELETE /v2/quotas/{project_id}',
)
ALL_PROJECTS = rule(
    'telemetry:get_alarms:all_projects',
    ADMIN,
    "Reach other projects' alarms, history and deliveries at all.",
    'GET /v2/alarms',
)
FOR_OTHERS = rule(
    'doctor:alarms:for_others',
    ADMIN,
    'Give an alarm to another user or project.',
    'POST /v2/alarms',
    f'PUT {_ALARM}',
)
HOST_EVENTS = rule(
    'doctor:alarms:host_events',
    ADMIN,
    'Make and see alarms on doctor.host.* and doctor.provisioning.*, whose '
    'events name hosts.',
    'POST /v2/alarms',
)
LOG_ACTION = rule(
    'doctor:alarms:log_action',
    ADMIN,
    'Give an alarm the action log://.',
    'POST /v2/alarms',
    f'PUT {_ALARM}',
)
READ_DELIVERIES = rule(
    'doctor:deliveries:get',
    PROJECT_READER,
    'See deliveries and their attempts.',
    'GET /v1/deliveries',
    f'GET {_DELIVERY}',
)
SEND = rule(
    'doctor:deliveries:send',
    PROJECT_MEMBER,
    'Replay a delivery, or send a test.',
    f'POST {_DELIVERY}/replay',
    'POST /v1/alarms/{alarm_id}/test',
)
READ_DRILLS = rule(
    'doctor:drills:get',
    ADMIN,
    'See how far a drill has come.',
    'GET /v1/drills/{drill_id}',
)
SHOW_SECRET = rule(
    'doctor:secret:get',
    PROJECT_MEMBER,
    "Read the secret with which the project's webhooks are signed.",
    'GET /v1/signing-secret',
)
ROTATE_SECRET = rule(
    'doctor:secret:rotate',
    PROJECT_MEMBER,
    'Replace that secret.',
    'POST /v1/signing-secret/rotate',
)

RULES = [
    CREATE,
    LIST,
    QUERY,
    SHOW,
    CHANGE,
    DELETE,
    SHOW_STATE,
    CHANGE_STATE,
    HISTORY,
    QUERY_HISTORY,
    SHOW_QUOTAS,
    SET_QUOTAS,
    DELETE_QUOTAS,
    ALL_PROJECTS,
    FOR_OTHERS,
    HOST_EVENTS,
    LOG_ACTION,
    READ_DELIVERIES,
    SEND,
    READ_DRILLS,
    SHOW_SECRET,
    ROTATE_SECRET,
]
