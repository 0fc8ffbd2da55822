"""`doctor verify`, run as a user runs it."""

import contextlib
import json
import socket
import subprocess

import pytest
import requests

from tests.support.deployment import BIN
from tests.support.receiver import Receiver
from tests.support.servers import free_port

PATIENT = '--limit', '30'


def verify(world, *arguments, user='admin', **login):
    login = world.sim.credentials(user) | login
    done = subprocess.run(
        [BIN / 'doctor', 'verify', *arguments],
        env={f'OS_{key.upper()}': value for key, value in login.items()},
        capture_output=True,
        text=True,
    )
    return done.returncode, done.stdout, done.stderr


def failure(world, *arguments, **options):
    """Its JSON, once it is seen to have failed with one line."""
    code, out, err = verify(world, '-f', 'json', *arguments, **options)
    result = json.loads(out)
    assert (code, result['passed']) == (1, False)
    assert err == f'Failed: {result["problem"]["detail"]}.\n'
    return result


@contextlib.contextmanager
def closed_port():
    with socket.socket() as held:
        held.bind(('127.0.0.1', 0))
        yield f'http://127.0.0.1:{held.getsockname()[1]}'


def seen(drill):
    points = drill['profile']['checkpoints']
    return [each['name'] for each in points if each['status'] == 'seen']


def test_it_passes_and_prints_the_profile(make_cluster):
    cluster = make_cluster()
    cluster.doctor.start('notifier', 'api', 'monitor', 'inspector')
    cluster.listen('admin', '*')
    cluster.listen('tenant-a', '*')

    code, out, err = verify(cluster, 'COMPUTE2', *PATIENT)

    assert (code, err) == (0, '')
    first, second, *_, last = out.splitlines()
    (report,) = cluster.operator.reports()
    assert first == f'Drill {report["id"]} on compute2'
    assert second == 'The map has 4 running server(s) there.'
    assert last.startswith('Passed:') and last.endswith('30,000 ms.')
    assert 'received alarm' in out and 'Fault' not in out
    assert not cluster.operator.faults()
    assert not (cluster.writes() or cluster.receiver.webhooks)


def test_several_drills_as_json_and_to_a_database(world):
    results = '--report-to', f'{world.receiver.url}/results'

    code, out, _ = verify(
        world,
        *('--count', '3', '-f', 'JSON', *PATIENT, *results),
        '--report-field=pod_name=pod1',
    )

    result = json.loads(out)
    assert (code, result['passed'], result['problem']) == (0, True, None)
    assert len({drill['id'] for drill in result['drills']}) == 3
    for drill in result['drills']:
        assert seen(drill) == [
            'host_down',
            'raw_failure',
            'found_affected',
            'evaluated_event',
            'fired_alarm',
            'received_alarm',
            'handled_alarm',
        ]
        assert not drill['profile']['skews']
    (posted,) = (each.body for each in world.receiver.at('/results'))
    assert (posted['criteria'], posted['details']) == ('PASS', result)
    assert (posted['case_name'], posted['pod_name']) == (
        'doctor-drill',
        'pod1',
    )


def test_a_drill_past_the_limit_fails_it(world):
    result = failure(world, '--limit=0.001 ms', '--timeout=30')

    (drill,) = result['drills']
    costliest = drill['profile']['components'][0]['component']
    cause, detail = result['problem'].values()
    assert (cause, seen(drill)[-1]) == ('too_slow', 'handled_alarm')
    assert f'the limit is 0.001 ms; the most went to {costliest} (' in detail


@pytest.mark.parametrize(
    ('service', 'limit', 'reached'),
    [
        ('monitor', '30', []),
        ('api', '30', []),
        ('inspector', '0.1', ['raw_failure']),
        ('notifier', '8', ['found_affected']),
    ],
)
def test_a_service_that_is_down_is_named(world, service, limit, reached):
    world.doctor.stop(service)
    results = '--report-to', f'{world.receiver.url}/results'
    times = '--limit', limit, '--timeout', limit

    result = failure(world, '--count', '3', *times, *results)

    cause, detail = result['problem'].values()
    assert cause == service and f'doctor-{service} ' in detail
    assert ' runs, ' in detail and 'ConnectionPool' not in detail
    assert [seen(drill)[-1] for drill in result['drills']] == reached
    assert world.receiver.at('/results')[0].body['criteria'] == 'FAIL'


def test_a_login_that_fails(world):
    with closed_port() as url:
        down = failure(world, auth_url=f'{url}/v3')['problem']
    wrong = failure(world, password='wrong')['problem']

    assert down['cause'] == wrong['cause'] == 'login'
    assert f'at {url} (Connection refused)' in down['detail']
    assert '401' in wrong['detail']


def test_a_forbidden_address_is_not_called(idle):
    idle.doctor.configure(notifier={'allowed_networks': ''})
    idle.doctor.start()

    problem = failure(idle)['problem']

    assert problem['cause'] == 'forbidden_address'
    assert problem['detail'].startswith('webhooks may not reach 127.0.0.1;')
    assert '[notifier] allowed_networks' in problem['detail']


def test_a_url_that_leads_elsewhere(world):
    listen = '--listen', f':{free_port()}'
    with closed_port() as url:
        refused = failure(world, *listen, '--url', url)['problem']
    other = failure(world, *listen, '--url', world.receiver.url)['problem']

    assert refused['cause'] == other['cause'] == 'unreachable'
    assert f'could not deliver to {url} (' in refused['detail']
    assert 'something other than this command answered' in other['detail']


def test_behind_a_proxy_the_signature_is_checked(world):
    port, added = free_port(), [b'']

    def relay(webhook):
        headers = {k: v for k, v in webhook.headers.items() if 'webhook' in k}
        url = f'http://127.0.0.1:{port}{webhook.path}'
        body = webhook.raw + added[0]
        return requests.post(url, body, headers=headers).status_code

    with Receiver() as proxy:
        proxy.answer = relay
        way = '--listen', f'127.0.0.1:{port}', '--url', f'{proxy.url}/in/'
        assert verify(world, *way, *PATIENT)[0] == 0
        added[0] = b' '
        assert failure(world, *way)['problem']['cause'] == 'signature'


def test_refusals_are_one_line(world):
    assert failure(world, user='tenant-a')['problem'] == {
        'cause': 'permission',
        'detail': 'doctor-monitor refuses: policy does not allow '
        'doctor:drills:create; log in as an administrator',
    }
    unknown = failure(world, 'compute\x1b9')['problem']['detail']
    assert r"host called 'compute\x1b9'; check HOST" in unknown
    taken = world.receiver.url.removeprefix('http://')
    code, out, err = verify(world, '--listen', taken)
    assert (code, out) == (1, '')
    assert err.startswith(f'doctor: cannot listen on {taken}: ')
    assert not world.operator.reports()


@pytest.mark.parametrize(
    ('argument', 'complaint'),
    [
        ('--limit=fast', 'write it as 0.5, 2s or 50ms'),
        ('--limit=500', 'a bare number is in seconds'),
        ('--listen=http://127.0.0.1:80', '--listen: write ADDRESS'),
        ('--url=http://127.0.0.1:80', '--url needs the port'),
        ('--report-to=results', '--report-to: must start with http'),
    ],
)
def test_a_mistake_is_found_before_any_login(argument, complaint):
    done = subprocess.run(
        [BIN / 'doctor', 'verify', argument],
        env={},
        capture_output=True,
        text=True,
    )

    assert done.returncode and complaint in done.stderr
