"""Every route, filter and field of the API door is reached by a command."""

import json
import re
import shlex
import threading
import uuid
from datetime import UTC, datetime, timedelta

import pytest
import requests
from werkzeug import Request, Response
from werkzeug.serving import make_server

# Aodh's API is for `openstack alarm`, and the web page for browsers.
NOT_OURS = re.compile(r'/$|/v2/|/ui\b')
WINDOW = '/v1/maintenance/{session_id}/{project_id}'
# What OPNFV's clients send, and adds nothing to what the commands do.
FOR_OPNFV = {
    ('DELETE', '/v1/maintenance/{session_id}'): {'', 'force', 'reason'},
    ('POST', '/v1/maintenance'): {'state', 'workflow'},
    ('PUT', WINDOW): {'instance_ids', 'session_id'},
    ('PUT', WINDOW + '/{window_id}'): {'instance_ids', 'session_id'},
}
# A refusal by the door is as good as a success: the fields have reached it.
LINES = """
service list
actions show
actions log --limit 1
actions pause --reason x
actions release --reason x
actions resume --reason x
host list
host show compute1
host enrol compute1 --serial S
host power-on compute1 --reason x
host take-back compute1 --reason x
domain create a/1 --host compute3 --kind rack
domain adopt east --name e
domain list --kind rack
domain show a/1
domain add a/1 compute4
domain remove a/1 compute4
host domains compute4
host set compute4 --domain a/1
domain delete a/1
rehearse compute1 --scope host
fault list --host compute1 --state open --scope host --open
fault show {id}
fault confirm {id} --reason x
fault clear {id} --reason x
probe list
report list --host compute1 --outcome accepted
silence add --host compute1 --domain d --type '*' --for 1m --reason x
silence add --type '*.fan' --until {soon} --reason x
silence list --expired
silence end {id}
alarm test mine --action ok
delivery list --alarm mine --resource r --fault {id} --state failed
delivery list --all-projects
delivery show {delivery}
delivery replay {delivery}
secret show
secret rotate --overlap 1h
verify --limit 30
maintenance create compute2 --domain d --all-hosts --type reboot --in 1h \
    --allow leave --default leave --concurrency 2 --lead-time 1m \
    --reply-timeout 1m --duration 1h --max-failures 1 --override-refusals \
    --manual --purpose x --metadata a=b
maintenance list --open
maintenance list --session {session} --open
maintenance show {session}
maintenance show {session} --os-cloud tenant-a
maintenance show {session} --window {id}
maintenance reply {session} --server {id}=live --action leave
maintenance reply {session} --refuse --reason x
maintenance reply {session} --window {id} --server {id}=live --action leave
maintenance reply {session} --window {id} --refuse --reason x
maintenance done {session} compute2
maintenance resume {session}
maintenance cancel {session} --force --reason x
port show {id}
port set {id} --data-plane down --reason x
block add p e --generation 1 --detail x --timeout 5m --project-id {id}
block list p --type port --entity e --state waiting --all
block objects p --type port --status build
block fail p e --generation 1 --detail x --host h --address 192.0.2.1
block complete p e --generation 1 --detail x --host h --address 192.0.2.1
block remove p e --generation 1 --detail x --host h --address 192.0.2.1
block cancel p
agent list
agent forget l2 compute1
node set {id} --name n --port '{{"id": "{id}"}}'
node list --state 'deploy wait' --waiting
node show n
node wait {id} --name n --operation deploy --for configure_tenant_networks \
    --timeout 2 --port '{port}'
"""


@pytest.fixture
def tap(box):
    """A way to the API door that keeps each request."""
    seen = []

    @Request.application
    def forward(request):
        body = json.loads(request.data or '{}')
        seen.append((request.method, request.path, request.args, body))
        reply = requests.request(
            request.method,
            box['api'] + request.full_path,
            data=request.data,
            headers={'X-Auth-Token': request.headers['X-Auth-Token']},
        )
        return Response(reply.content, reply.status_code)

    server = make_server('127.0.0.1', 0, forward, threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield f'http://127.0.0.1:{server.server_port}', seen
    server.shutdown()


def offered(document):
    """For each operation: '' for itself, and the names of its inputs."""

    def fields(schema):
        name = schema.get('$ref', '').rpartition('/')[2]
        schema = document['components']['schemas'].get(name, schema)
        own = schema.get('properties', {})
        return fields(own['blocks']['items']) if 'blocks' in own else set(own)

    found = {}
    for path, operations in document['paths'].items():
        for method, operation in operations.items():
            names = {
                each['name']
                for each in operation['parameters']
                if each['in'] == 'query'
            }
            if body := operation.get('requestBody'):
                names |= fields(body['content']['application/json']['schema'])
            if not NOT_OURS.match(path):
                # The commands page by themselves; see test_output.py.
                found[method.upper(), path] = {''} | names - {'marker'}
    return found


def operation_of(method, path, operations):
    fitting = [
        key
        for key in operations
        if key[0] == method
        and re.fullmatch(re.sub(r'{\w+}', '[^/]+', key[1]), path)
    ]
    return min(fitting, key=lambda key: key[1].count('{'), default=None)


def test_the_commands_cover_the_api(box, doctor, tap, receiver):
    url, seen = tap
    box.subscribe('admin', receiver.url, name='mine')
    (delivery,) = json.loads(doctor('alarm', 'test', 'mine', '-fjson').stdout)
    session = box.json('maintenance', 'create', 'compute4', '--in', '1h')
    id = str(uuid.uuid4())
    # A port that Neutron has not is waited for until the time is up.
    port = {'id': id, 'vifs': [{'id': id, 'network': 'tenant'}]}
    lines = LINES.format(
        id=id,
        delivery=delivery['id'],
        session=session['session_id'],
        soon=(datetime.now(UTC) + timedelta(days=1)).isoformat(),
        port=json.dumps(port),
    )

    for line in lines.strip().splitlines():
        done = doctor(*shlex.split(line), '--api-url', url)
        assert done.returncode in (0, 1), line
        assert '--debug' not in done.stderr, (line, done.stderr)

    left = offered(requests.get(f'{box["api"]}/openapi.json').json())
    assert 'expires_at' in left['POST', '/v1/silences']
    for method, path, query, body in seen:
        if key := operation_of(method, path, left):
            body = body.get('blocks', [body])[0]
            left[key] -= {
                '',
                *query,
                *(k for k in body if body[k] is not None),
            }
    assert {key: names for key, names in left.items() if names} == FOR_OPNFV


@pytest.mark.parametrize(
    ('path', 'state'),
    [
        ('/v1/faults', 'awaiting_fence'),
        ('/v1/deliveries', 'delivered'),
        ('/v1/provisioning/blocks', 'overdue'),
        ('/v1/provisioning/nodes', 'deploy wait'),
    ],
)
def test_the_document_gives_each_list_its_own_states(box, path, state):
    document = requests.get(f'{box["api"]}/openapi.json').json()
    parameters = document['paths'][path]['get']['parameters']

    (own,) = (each for each in parameters if each['name'] == 'state')

    assert state in own['schema']['anyOf'][0]['enum']


@pytest.mark.parametrize('door', ['api', 'monitor'])
def test_no_schema_is_named_after_the_layout_of_the_code(box, door):
    document = requests.get(f'{box[door]}/openapi.json')

    names = set(document.json()['components']['schemas'])

    assert [name for name in names if '_' in name] == []
    assert set(re.findall('/schemas/(.+?)"', document.text)) <= names
