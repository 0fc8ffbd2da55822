from doctor.core.http.auth import ADMIN, rule

REHEARSE = rule(
    'doctor:rehearsal:get',
    ADMIN,
    "Rehearse a failure, which shows all projects' servers and alarms.",
    'GET /v1/rehearsal',
)

RULES = [REHEARSE]
