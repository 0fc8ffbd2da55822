from doctor.core.http.auth import ADMIN_OR_SERVICE, rule

READ = rule(
    'doctor:nodes:get',
    ADMIN_OR_SERVICE,
    'See bare-metal nodes and what they wait for.',
    'GET /v1/provisioning/nodes',
    'GET /v1/provisioning/nodes/{node_id}',
    'GET /v1/provisioning/nodes/{node_id}/waits/{wait_id}',
)
WAIT = rule(
    'doctor:nodes:wait',
    ADMIN_OR_SERVICE,
    'Describe a node and start its waits, as Ironic does.',
    'PUT /v1/provisioning/nodes/{node_id}',
    'PUT /v1/provisioning/nodes/{node_id}/waits/{wait_id}',
)
SEND_EVENTS = rule(
    'doctor:nodes:send_events',
    ADMIN_OR_SERVICE,
    'Send events about nodes with a Keystone token, as Neutron does.',
    'POST /baremetal/v1/events',
)

RULES = [READ, WAIT, SEND_EVENTS]
