from doctor.core.http.auth import ADMIN, rule

READ = rule(
    'doctor:actions:get',
    ADMIN,
    'See whether actions are held, and who decided so.',
    'GET /v1/actions',
    'GET /v1/actions/log',
)
CONTROL = rule(
    'doctor:actions:control',
    ADMIN,
    'Pause and resume actions, and release the brake.',
    'POST /v1/actions/pause',
    'POST /v1/actions/resume',
    'POST /v1/actions/release',
)

RULES = [READ, CONTROL]
