from doctor.core.http.auth import ADMIN, rule

READ_HOSTS = rule(
    'doctor:hosts:get',
    ADMIN,
    'See hosts and their servers.',
    'GET /v1/hosts',
    'GET /v1/hosts/{host}',
)
ENROL = rule(
    'doctor:hosts:enrol',
    ADMIN,
    "Accept the machine behind a host's BMC as that host.",
    'POST /v1/hosts/{host}/enrol',
)
POWER_ON = rule(
    'doctor:hosts:power_on',
    ADMIN,
    'Start a fenced host.',
    'POST /v1/hosts/{host}/power-on',
)
TAKE_BACK = rule(
    'doctor:hosts:take_back',
    ADMIN,
    'Allow the return of a fenced host.',
    'POST /v1/hosts/{host}/take-back',
)
READ_FAULTS = rule(
    'doctor:faults:get',
    ADMIN,
    'See faults, which name hosts and the servers of all projects.',
    'GET /v1/faults',
    'GET /v1/faults/{fault_id}',
)
CONFIRM = rule(
    'doctor:faults:confirm',
    ADMIN,
    'Vouch that a host is off.',
    'POST /v1/faults/{fault_id}/confirm',
)
CLEAR = rule(
    'doctor:faults:clear',
    ADMIN,
    "Withdraw all monitors' reports of a fault.",
    'POST /v1/faults/{fault_id}/clear',
)
READ_SILENCES = rule(
    'doctor:silences:get', ADMIN, 'See silences.', 'GET /v1/silences'
)
SILENCE = rule(
    'doctor:silences:manage',
    ADMIN,
    'Keep faults from raising alarms, and end that.',
    'POST /v1/silences',
    'DELETE /v1/silences/{silence_id}',
)

RULES = [
    READ_HOSTS,
    ENROL,
    POWER_ON,
    TAKE_BACK,
    READ_FAULTS,
    CONFIRM,
    CLEAR,
    READ_SILENCES,
    SILENCE,
]
