from doctor.core.http.auth import ADMIN, ADMIN_OR_SERVICE, rule

REPORT = rule(
    'doctor:reports:create',
    ADMIN_OR_SERVICE,
    'Report a fault with a Keystone token, in any format.',
    'POST /v1/events',
    'POST /instance-ha/v1/notifications',
)
VOUCH = rule(
    'doctor:reports:vouch_for_fence',
    ADMIN,
    'Be believed when a report says "fenced": true.',
    'POST /v1/events',
    'POST /instance-ha/v1/notifications',
)
READ = rule(
    'doctor:reports:get', ADMIN, 'List what monitors said.', 'GET /v1/reports'
)
READ_PROBES = rule(
    'doctor:probes:get',
    ADMIN,
    "See which hosts answer Doctor's probes.",
    'GET /v1/probes',
)
DRILL = rule(
    'doctor:drills:create',
    ADMIN,
    'Send a drill, as `doctor verify` does.',
    'POST /v1/drills',
)

RULES = [REPORT, VOUCH, READ, READ_PROBES, DRILL]
