"""The page's login, its guards, and what needs no browser."""

import re
import socket
import subprocess
from datetime import timedelta

import pytest
import requests

from doctor.simulator import identity
from tests.support import servers
from tests.support.deployment import BIN
from tests.support.senders import program
from tests.support.waiting import wait_until

FORM = {'user': 'admin', 'password': 'simulator', 'project': 'admin'}
COOKIE = 'doctor_login'


def post(url, data=FORM, **more):
    return requests.post(url, data, allow_redirects=False, timeout=60, **more)


def log_in(api, **form):
    session = requests.Session()
    session.post(f'{api}/ui/login', FORM | form, allow_redirects=False)
    return session


@pytest.fixture
def api(idle):
    idle.doctor.start('api')
    return idle.doctor.api


def test_the_cookie_opens_the_page_on_any_replica_and_nothing_else(idle, api):
    port = servers.free_port()
    idle.doctor.configure(
        api={'bind_port': port, 'trusted_proxy': '127.0.0.1'}
    )
    idle.doctor.start('api.2')
    other = f'http://127.0.0.1:{port}'

    plain = post(f'{api}/ui/login', FORM | {'user': ' admin '})
    secure = post(f'{other}/ui/login', headers={'X-Forwarded-Proto': 'https'})

    flags = {'HttpOnly', 'Path=/ui/', 'SameSite=Lax'}
    assert set(plain.headers['Set-Cookie'].split('; ')[1:]) == flags
    assert 'Secure' in secure.headers['Set-Cookie'].split('; ')
    cookies = dict(plain.cookies)
    page = requests.get(f'{other}/ui', cookies=cookies)
    assert 'Is anything broken?' in page.text
    assert page.headers['Cache-Control'] == 'no-store'
    assert 'unsafe' not in page.headers['Content-Security-Policy']
    assert requests.get(f'{api}/v1/hosts', cookies=cookies).status_code == 401


def test_a_login_leads_back_to_the_page_and_never_elsewhere(api):
    form = requests.get(f'{api}/ui/hosts?q=rack 1').url
    assert post(form).headers['Location'] == '/ui/hosts?q=rack+1'

    for target in (
        *('//elsewhere.invalid', 'http://elsewhere.invalid', r'\\elsewhere'),
        *('hosts/../../v1', 'hosts/..', 'hosts\r\nX: y', '../metrics'),
    ):
        response = post(f'{api}/ui/login', params={'next': target})
        assert response.headers['Location'] == '/ui/'


def test_a_form_from_another_site_is_refused(api):
    for headers in (
        {'Sec-Fetch-Site': 'cross-site'},
        {'Sec-Fetch-Site': 'same-site', 'Origin': api},
        {'Origin': 'http://elsewhere.invalid'},
        {'Origin': 'null'},
    ):
        for path in 'login', 'logout':
            response = post(f'{api}/ui/{path}', headers=headers)
            assert response.status_code == 403
            assert 'Set-Cookie' not in response.headers
    assert post(f'{api}/ui/login', headers={'Origin': api}).cookies


def test_a_bad_login_is_explained(api):
    for change, status, words in (
        ({'password': 'wrong-secret'}, 403, 'Keystone refused'),
        ({'project': 'tenant-a'}, 403, 'a role on the project'),
        ({'user_domain': 'other'}, 403, 'Keystone refused'),
        ({'project': ' '}, 400, 'Give a user, a password and a project'),
    ):
        response = post(f'{api}/ui/login', FORM | change)
        assert (response.status_code, words in response.text) == (status, True)
        assert (FORM | change)['password'] not in response.text


def test_a_logout_revokes_the_token(idle, api):
    session = log_in(api)
    token = session.cookies[COOKIE]

    session.post(f'{api}/ui/logout')

    assert COOKIE not in session.cookies
    again = requests.get(f'{api}/ui/', cookies={COOKIE: token})
    assert 'Your login has ended' in again.text


def test_a_login_ends_with_its_token(api, monkeypatch):
    monkeypatch.setattr(identity, 'TOKEN_LIFETIME', timedelta(seconds=15))
    session = log_in(api)
    assert 'Is anything broken?' in session.get(f'{api}/ui/').text

    wait_until(
        lambda: 'Your login has ended' in session.get(f'{api}/ui/').text
    )


def test_keystone_down_is_said_plainly(idle):
    with socket.socket() as closed:
        closed.bind(('127.0.0.1', 0))
        url = f'http://127.0.0.1:{closed.getsockname()[1]}/v3'
        idle.doctor.configure(keystone_authtoken={'auth_url': url})
        idle.doctor.start('api')
        ui, cookies = f'{idle.doctor.api}/ui', {COOKIE: 'earlier'}

        login = post(f'{ui}/login')
        page = requests.get(f'{ui}/', cookies=cookies)
        logout = requests.post(f'{ui}/logout', cookies=cookies)

    assert login.status_code == page.status_code == 503
    assert 'Keystone does not answer' in login.text
    assert 'Keystone cannot validate the token' in page.text
    assert 'the token stays valid' in logout.text


def test_the_page_has_the_apis_policy(idle, tmp_path):
    policy = tmp_path / 'policy.yaml'
    policy.write_text('"doctor:faults:get": "role:reader"')
    idle.doctor.configure(oslo_policy={'policy_file': policy})
    idle.doctor.start()
    idle.fail('compute1')
    idle.wait_until_marked('compute1')
    api = idle.doctor.api
    reader = log_in(api, user='reader-a', project='tenant-a')

    overview = reader.get(f'{api}/ui/').text

    assert '1 host down: compute1' in overview
    assert 'policy does not allow doctor:hosts:get' in overview
    # Keystone tells this user the name of no other project.
    assert idle.sim.project_id('tenant-b') in overview
    assert 'tenant-b' not in overview
    assert reader.get(f'{api}/ui/hosts').status_code == 403


def test_every_delivery_is_on_some_page(make_world):
    world = make_world(hosts=1, servers_per_host=110)
    world.doctor.start()
    world.subscribe('tenant-a')
    world.report('compute1')
    world.receiver.wait_for(55, '/tenant-a')
    fault, session = world.fault('compute1'), log_in(world.doctor.api)
    url = f'{world.doctor.api}/ui/faults/{fault["id"]}'

    def shown(page):
        text = session.get(url, params={'deliveries': page}).text
        return re.findall('id="delivery-(.+?)"', text)

    assert shown(1) + shown(2) == [d['id'] for d in fault['deliveries']]
    assert 'href="?deliveries=2#deliveries"' in session.get(url).text
    assert shown('x') == shown(-1) == shown(1) != shown(2) == shown(99)


def test_an_address_that_leads_nowhere_gets_a_page(api):
    session = log_in(api)
    for path, status in {
        'nothing': 404,
        'faults/1': 404,
        'faults/00000000-0000-0000-0000-000000000000': 404,
        'hosts/a%3Fb%00': 404,
        'provisioning?state=odd': 400,
        'provisioning?marker=%00': 400,
    }.items():
        response = session.get(f'{api}/ui/{path}')
        assert response.status_code == status, path
        assert 'id="problem"' in response.text


def test_the_sandbox_says_how_to_log_in_and_to_break_a_host():
    program('curl', 'curl')
    with subprocess.Popen(
        [BIN / 'doctor', 'sandbox'], stdout=subprocess.PIPE, text=True
    ) as sandbox:
        try:
            said = ''
            while 'doctor fault report' not in said:
                said += (line := sandbox.stdout.readline())
                assert line, said
            (api,) = re.findall(r'(http\S+)/ui/', said)
            form = dict(re.findall(r'(user|password|project) (\w+)', said))
            session = log_in(api, **form)
            commands = said[said.index('export ') :]
            environment = {'PATH': f'{BIN}:/usr/bin:/bin'}
            subprocess.run(
                ['sh', '-ec', commands], env=environment, check=True
            )
            wait_until(lambda: '1 host down' in session.get(f'{api}/ui/').text)
        finally:
            sandbox.terminate()
