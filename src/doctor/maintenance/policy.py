from doctor.core.http.auth import ADMIN, PROJECT_MEMBER, PROJECT_READER, rule

READ = rule(
    'doctor:maintenance:get',
    ADMIN,
    'See sessions, which name hosts and the servers of all projects.',
    'GET /v1/maintenance',
    'GET /v1/maintenance/{session_id}',
    'GET /v1/maintenance/{session_id}/hosts',
    'GET /v1/maintenance/{session_id}/timeline',
)
MANAGE = rule(
    'doctor:maintenance:manage',
    ADMIN,
    'Open, resume and cancel sessions, and say that the work is done.',
    'POST /v1/maintenance',
    'POST /v1/maintenance/{session_id}/done',
    'POST /v1/maintenance/{session_id}/resume',
    'POST /v1/maintenance/{session_id}/cancel',
    'DELETE /v1/maintenance/{session_id}',
)
READ_OWN = rule(
    'doctor:maintenance:get_own',
    PROJECT_READER,
    'See what a project has been told and asked.',
    'GET /v1/maintenance/windows',
    'GET /v1/maintenance/{session_id}/{project_id}',
    'GET /v1/maintenance/{session_id}/{project_id}/{window_id}',
)
REPLY = rule(
    'doctor:maintenance:reply',
    PROJECT_MEMBER,
    "Choose the actions for a project's servers, or refuse.",
    'PUT /v1/maintenance/{session_id}/{project_id}',
    'PUT /v1/maintenance/{session_id}/{project_id}/{window_id}',
)

RULES = [READ, MANAGE, READ_OWN, REPLY]
