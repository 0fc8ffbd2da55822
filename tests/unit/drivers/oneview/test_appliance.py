"""The client: TLS, sessions, pages, tasks and errors."""

import threading

import pytest
from werkzeug import Response

from doctor.drivers.oneview import errors
from doctor.simulator.oneview import Habits
from tests.support.oneview import settings_of

PROFILES = '/rest/server-profiles'


def draft(oneview):
    own = {'name': 'mine', 'serverHardwareUri': oneview.servers[0]}
    return oneview.client().new_profile(oneview.template) | own


def logins(oneview):
    return [c.method for c in oneview.calls if 'login' in c.path]


def test_no_password_goes_to_an_appliance_that_is_not_proven(make_oneview):
    unknown = make_oneview()
    misnamed = make_oneview(certified_as='other.example')

    for client in (unknown.client(ca_file=None), misnamed.client()):
        with pytest.raises(errors.NoAnswerError, match='CERTIFICATE_VER'):
            client.servers()
    assert unknown.calls == misnamed.calls == []


def test_one_login_lasts_until_it_expires(oneview):
    client = oneview.client()
    client.servers()
    client.profiles()
    assert logins(oneview) == ['POST']

    oneview.sessions.clear()
    assert len(client.servers()) == 4
    client.log_out()

    assert logins(oneview) == ['POST', 'POST', 'DELETE']
    assert not oneview.sessions


def test_a_wrong_password_is_tried_once_and_never_shown(oneview):
    with pytest.raises(errors.RefusedError, match='AUTHN_AUTH_FAIL') as caught:
        oneview.client(password='hunter2').servers()

    assert 'hunter2' not in str(caught.value)
    assert logins(oneview) == ['POST']


@pytest.mark.parametrize('names_itself', [False, True])
def test_every_page_is_read_once(make_oneview, names_itself):
    habits = Habits(last_page_names_itself=names_itself)
    oneview = make_oneview(servers=7, page_size=3, habits=habits)

    assert [s.uri for s in oneview.client().servers()] == oneview.servers


def test_a_silent_appliance_times_out(oneview):
    over = threading.Event()
    with (
        oneview.intercepting(lambda *call: over.wait(30) and 504),
        pytest.raises(errors.NoAnswerError, match='timed out'),
    ):
        oneview.client(timeout=0.1).servers()
    over.set()


@pytest.mark.parametrize(
    'reply',
    [
        Response('<h1>Welcome</h1>'),
        Response('{"members": [{}]}'),
        Response(status=302, headers={'Location': '/rest/version'}),
        503,
    ],
)
def test_a_strange_reply_is_an_outage(oneview, reply):
    client = oneview.client()
    client.servers()
    with (
        oneview.intercepting(lambda *call: reply),
        pytest.raises(errors.NoAnswerError),
    ):
        client.servers()


def test_a_post_whose_answer_is_lost_is_not_sent_again(oneview):
    def drop(method, path, body, proceed):
        reply = proceed()
        if path == PROFILES:
            raise ConnectionError
        return reply

    profile = draft(oneview)
    with oneview.intercepting(drop), pytest.raises(errors.NoAnswerError):
        oneview.client().apply(profile)

    assert oneview.writes() == [('POST', PROFILES)]


@pytest.mark.parametrize(
    ('state', 'complaint'),
    [
        ('Error', 'ended as Error'),
        ('Killed', 'ended as Killed'),
        ('Interrupted', 'no end of the task'),
        ('Unknown', 'no end of the task'),
    ],
)
def test_only_a_true_end_is_success(oneview, state, complaint):
    oneview.appliance.fails_next_profile = state
    with pytest.raises(errors.OneViewError, match=complaint):
        oneview.client(task_timeout=0.05).apply(draft(oneview))


def test_a_task_is_followed_through_an_outage(oneview):
    oneview.appliance.holds_tasks = True
    answers = [503, None]

    def stumble(method, path, body, proceed):
        if '/tasks/' in path:
            oneview.appliance.holds_tasks = bool(answers)
            return (answers and answers.pop(0)) or proceed()
        return proceed()

    with oneview.intercepting(stumble):
        oneview.client().apply(draft(oneview))

    assert oneview.server(oneview.servers[0])['state'] == 'ProfileApplied'


ACCOUNT = {'url': 'ov.example', 'username': 'me', 'password': 'hunter2'}


@pytest.mark.parametrize(
    'url', ['ov.example', 'HTTPS://ov.example/', 'https://ov.example/rest/']
)
def test_the_url_may_be_written_in_several_ways(url):
    assert settings_of(ACCOUNT | {'url': url}).url == 'https://ov.example'


@pytest.mark.parametrize(
    ('option', 'value'),
    [
        ('url', 'http://ov.example'),
        ('url', 'https://me:hunter2@ov.example'),
        ('url', 'https://ov.example:port'),
        ('username', ''),
        ('password', 'my$hunter2'),
        ('ca_file', '/nowhere/ca.pem'),
    ],
)
def test_a_bad_option_is_named(option, value):
    with pytest.raises(errors.SettingError, match=f'] {option}:') as caught:
        settings_of(ACCOUNT | {option: value})
    assert 'hunter2' not in str(caught.value)
