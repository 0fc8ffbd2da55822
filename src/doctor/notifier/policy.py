"""Rules that Aodh has keep its names, so that policy files carry over."""

from doctor.core.http.auth import ADMIN, PROJECT_MEMBER, PROJECT_READER, rule

CREATE = rule(
    'telemetry:create_alarm',
    PROJECT_MEMBER,
    'Create an alarm.',
    'POST /v2/alarms',
)
CREATE_FOR_OTHERS = rule(
    'doctor:alarms:create_for_others',
    ADMIN,
    "Create an alarm in another user's name.",
    'POST /v2/alarms',
)
LIST = rule(
    'telemetry:get_alarms', PROJECT_READER, 'List alarms.', 'GET /v2/alarms'
)
SHOW = rule(
    'telemetry:get_alarm',
    PROJECT_READER,
    'Show an alarm.',
    'GET /v2/alarms/{alarm_id}',
)
DELETE = rule(
    'telemetry:delete_alarm',
    PROJECT_MEMBER,
    'Delete an alarm.',
    'DELETE /v2/alarms/{alarm_id}',
)

RULES = [CREATE, CREATE_FOR_OTHERS, LIST, SHOW, DELETE]
