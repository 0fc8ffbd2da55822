from doctor.core.http.auth import ADMIN, rule

READ = rule(
    'doctor:domains:get',
    ADMIN,
    'See fault domains, which name hosts.',
    'GET /v1/domains',
    'GET /v1/domains/{domain}',
    'GET /v1/hosts/{host}/domains',
)
MANAGE = rule(
    'doctor:domains:manage',
    ADMIN,
    'Create, adopt and delete fault domains, and change their hosts.',
    'POST /v1/domains',
    'DELETE /v1/domains/{domain}',
    'PUT /v1/domains/{domain}/hosts/{host}',
    'DELETE /v1/domains/{domain}/hosts/{host}',
    'PUT /v1/hosts/{host}/domains',
)

RULES = [READ, MANAGE]
