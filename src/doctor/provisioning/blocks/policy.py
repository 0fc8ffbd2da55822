from doctor.core.http.auth import ADMIN_OR_SERVICE, rule

READ = rule(
    'doctor:blocks:get',
    ADMIN_OR_SERVICE,
    'See the objects, blocks and agents of all projects. They name hosts.',
    'GET /v1/provisioning/objects',
    'GET /v1/provisioning/blocks',
    'GET /v1/provisioning/agents',
)
REPORT = rule(
    'doctor:blocks:report',
    ADMIN_OR_SERVICE,
    'Report that an entity is done, or has failed.',
    'POST /v1/provisioning/blocks/complete',
    'POST /v1/provisioning/blocks/fail',
)
MANAGE = rule(
    'doctor:blocks:manage',
    ADMIN_OR_SERVICE,
    'Add and remove blocks, delete objects, and forget agents.',
    'POST /v1/provisioning/blocks/add',
    'POST /v1/provisioning/blocks/remove',
    'DELETE /v1/provisioning/objects',
    'DELETE /v1/provisioning/agents',
)

RULES = [READ, REPORT, MANAGE]
