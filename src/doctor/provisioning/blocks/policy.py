from doctor.core.http.auth import ADMIN, rule

_ADMIN_OR_SERVICE = f'{ADMIN} or role:service'

READ = rule(
    'doctor:blocks:get',
    _ADMIN_OR_SERVICE,
    'See the objects, blocks and agents of all projects. They name hosts.',
    'GET /v1/provisioning/objects',
    'GET /v1/provisioning/blocks',
    'GET /v1/provisioning/agents',
)
REPORT = rule(
    'doctor:blocks:report',
    _ADMIN_OR_SERVICE,
    'Report that an entity is done, or has failed.',
    'POST /v1/provisioning/blocks/complete',
    'POST /v1/provisioning/blocks/fail',
)
MANAGE = rule(
    'doctor:blocks:manage',
    _ADMIN_OR_SERVICE,
    'Add and remove blocks, delete objects, and forget agents.',
    'POST /v1/provisioning/blocks/add',
    'POST /v1/provisioning/blocks/remove',
    'DELETE /v1/provisioning/objects',
    'DELETE /v1/provisioning/agents',
)

RULES = [READ, REPORT, MANAGE]
