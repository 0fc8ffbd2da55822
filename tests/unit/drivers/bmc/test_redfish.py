"""What Redfish BMCs do that the emulator does not."""

import http.server
import json
import logging
import threading

import pytest

from doctor.drivers.bmc import Address, BmcError, Power, Settings
from doctor.drivers.bmc.loading import load
from tests.support.receiver import Receiver

SYSTEMS = '/redfish/v1/Systems'
SYSTEM = f'{SYSTEMS}/1'
RESET = f'{SYSTEM}/Actions/ComputerSystem.Reset'
PASSWORD = 'hunter2 "é"'


class Stub(http.server.HTTPServer):
    """`pages` has a status and a body for each path, or a redirection."""

    def __init__(self):
        super().__init__(('127.0.0.1', 0), Handler)
        self.posts = []
        self.pages = {RESET: (204, b'')}
        self.has(SYSTEM)
        self.says()
        address = Address.parse(f'http://127.0.0.1:{self.server_port}')
        self.driver = load(Settings('redfish', address, 'me', PASSWORD, 30))

    def has(self, *paths):
        members = [{'@odata.id': path} for path in paths]
        self.pages[SYSTEMS] = 200, {'Members': members}

    def says(self, target=RESET, **fields):
        actions = {'#ComputerSystem.Reset': {'target': target}}
        system = {
            'Id': '1',
            'Name': '',
            'PowerState': 'On',
            'Actions': actions,
        }
        self.pages[SYSTEM] = 200, system | fields


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        status, body = self.server.pages[self.path]
        self.send_response_only(status)
        if isinstance(body, str):
            self.send_header('Location', body)
        self.end_headers()
        if isinstance(body, dict):
            body = json.dumps(body).encode()
        if isinstance(body, bytes):
            self.wfile.write(body)

    def do_POST(self):
        body = self.rfile.read(int(self.headers['Content-Length']))
        self.server.posts.append(json.loads(body))
        self.do_GET()


@pytest.fixture
def stub():
    with Stub() as server:
        threading.Thread(target=server.serve_forever, args=[0.005]).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    'fields',
    [
        {'PowerState': 'PoweringOff'},
        {'PowerState': 'Paused'},
        {'PowerState': None},
        {'PowerState': 'Off', 'Status': {'State': 'Absent'}},
        {'PowerState': 'Off', 'Status': {'State': 'UnavailableOffline'}},
    ],
)
def test_only_a_plain_off_is_off(stub, fields):
    stub.says(**fields)
    assert stub.driver.read().power is Power.UNKNOWN

    stub.says(PowerState='Off', Status={'State': 'StandbyOffline'})
    assert stub.driver.read().power is Power.OFF


@pytest.mark.parametrize(
    ('page', 'words'),
    [
        ((200, b'<html>Log in</html>'), 'not Redfish'),
        ((200, b'{"Id": "1", "PowerState": "Off"'), 'not Redfish'),
        ((200, {'Name': 'x' * 2**20, 'PowerState': 'Off'}), 'not Redfish'),
        ((503, {'PowerState': 'Off'}), 'HTTP 503'),
        ((302, SYSTEM), 'HTTP 302'),
    ],
    ids=['a page', 'cut short', 'too long', 'an error', 'a circle'],
)
def test_a_bad_answer_is_no_reading(stub, page, words):
    stub.pages[SYSTEM] = page
    with pytest.raises(BmcError, match=words):
        stub.driver.read()


def test_one_of_several_systems_is_never_guessed(stub):
    stub.has(SYSTEM, f'{SYSTEMS}/2')
    with pytest.raises(BmcError, match=f'2 systems; set system.*{SYSTEMS}/2'):
        stub.driver.power_off()
    assert stub.posts == []


def test_a_refused_command_is_sent_once_and_fails_unless_it_is_so(stub):
    stub.pages[RESET] = 503, {'error': {'message': 'Busy'}}
    with pytest.raises(BmcError, match=r'HTTP 503 \(Busy\)'):
        stub.driver.power_off()
    assert stub.posts == [{'ResetType': 'ForceOff'}]

    stub.says(PowerState='Off')
    stub.driver.power_off()


def test_the_password_goes_to_no_other_address(stub):
    with Receiver() as other:
        stub.says(target=other.url + RESET)
        with pytest.raises(BmcError, match='where the password is not sent'):
            stub.driver.power_off()

        stub.says()
        stub.pages[RESET] = 307, other.url + RESET
        with pytest.raises(BmcError, match='where the password is not sent'):
            stub.driver.power_off()

    assert other.webhooks == []


def test_a_login_that_the_bmc_repeats_is_not_passed_on(stub, caplog):
    caplog.set_level(logging.DEBUG)
    token = stub.driver.settings.basic_token
    echo = f'Bad login {PASSWORD} in {json.dumps(PASSWORD)} or {token}'

    stub.pages[SYSTEM] = 401, {'error': {'message': echo}}
    with pytest.raises(BmcError, match=r'login \*\*\* in "\*\*\*" or \*\*\*'):
        stub.driver.read()
    stub.pages[SYSTEM] = 200, echo.encode()
    with pytest.raises(BmcError, match='not Redfish'):
        stub.driver.read()

    assert 'hunter2' not in caplog.text
    assert token not in caplog.text
