from doctor.core.http.auth import ADMIN, PROJECT_READER, rule

READ = rule(
    'doctor:ports:get',
    PROJECT_READER,
    "See a port's data plane status, and the ids of the faults that cut it "
    'off.',
    'GET /v1/ports/{port_id}',
)
READ_DETAILS = rule(
    'doctor:ports:get_details',
    ADMIN,
    "See a port's host, why it is marked, and who has set it.",
    'GET /v1/ports/{port_id}',
)
SET = rule(
    'doctor:ports:set_data_plane',
    ADMIN,
    "Set a port's data plane status.",
    'PUT /v1/ports/{port_id}/data-plane',
)

RULES = [READ, READ_DETAILS, SET]
