"""Every driver turns every failure into a CloudError, and never resends."""

import socket
import threading

import pytest
from werkzeug import Request, Response

from doctor.drivers.errors import NoAnswerError, RefusedError
from doctor.drivers.neutron import Neutron
from doctor.drivers.nova import Nova
from doctor.drivers.placement import Placement
from doctor.simulator.listener import Listener
from tests.contract.clouds import connect

PROXY_PAGE = '<html>\n<h1>No</h1>\n' + 'padding ' * 1000 + '</html>'
WRITES = {
    'nova': (Nova, lambda nova: nova.set_forced_down('id', True)),
    'neutron': (
        Neutron,
        lambda neutron: neutron.set_data_plane_status('id', 'DOWN'),
    ),
    'placement': (
        Placement,
        lambda placement: placement.replace_aggregates('id', set(), 1),
    ),
}


class BrokenService:
    """Gives every call the same answer; None is to give no answer."""

    def __init__(self):
        self.answer = None
        self.calls = 0
        self.released = threading.Event()

    @Request.application
    def __call__(self, request):
        self.calls += 1
        if self.answer is None:
            self.released.wait()
        return self.answer or Response()


@pytest.fixture
def broken():
    service = BrokenService()
    listener = Listener(service, port=0)
    service.url = f'http://127.0.0.1:{listener.port}'
    yield service
    service.released.set()
    listener.close()


@pytest.fixture(params=WRITES)
def write(request, simulator):
    """Make one driver write to the service at a URL."""
    driver_class, call = WRITES[request.param]

    def write(url, **options):
        credentials = simulator.credentials('doctor') | options
        endpoint = {request.param: {'endpoint_override': url}}
        call(connect(driver_class, credentials, **endpoint))

    return write


@pytest.mark.parametrize(
    ('status', 'body'),
    [
        (500, '{"message": "Sorry"}'),
        (502, PROXY_PAGE),
        (503, ''),
        (200, PROXY_PAGE),
        (200, '[]'),
        (200, '{"service": {}, "port": {}}'),
    ],
    ids=['json', 'proxy', 'empty', 'not-json', 'not-object', 'incomplete'],
)
def test_an_unclear_answer_is_unavailable(write, broken, status, body):
    broken.answer = Response(body, status)

    with pytest.raises(NoAnswerError):
        write(broken.url)

    assert broken.calls == 1


@pytest.mark.parametrize('status', [400, 403, 409, 429])
def test_a_refusal_is_one_short_line(write, broken, status):
    broken.answer = Response(PROXY_PAGE, status)

    with pytest.raises(RefusedError) as refusal:
        write(broken.url)

    assert refusal.value.status == status
    assert '\n' not in str(refusal.value)
    assert len(str(refusal.value)) < 400
    assert broken.calls == 1


def test_silence_is_unavailable(write, broken):
    with pytest.raises(NoAnswerError, match=f'{broken.url}.* timed out'):
        write(broken.url, timeout=1)

    assert broken.calls == 1


def test_a_refused_connection_is_unavailable(write):
    with socket.socket() as not_listening:
        not_listening.bind(('127.0.0.1', 0))
        url = 'http://{}:{}'.format(*not_listening.getsockname())

        with pytest.raises(NoAnswerError, match='out of reach'):
            write(url)


def test_keystone_in_trouble_is_unavailable(write, broken):
    broken.answer = Response(status=503)

    with pytest.raises(NoAnswerError, match='Keystone answered 503'):
        write(broken.url, auth_url=broken.url)


def test_a_404_from_keystone_is_not_a_missing_server(simulator, broken):
    broken.answer = Response(status=404)
    credentials = simulator.credentials('doctor') | {'auth_url': broken.url}

    with pytest.raises(RefusedError) as refusal:
        connect(Nova, credentials).get_server('id')

    assert refusal.value.status == 401


def test_a_404_from_a_proxy_is_not_a_missing_server(simulator, broken):
    broken.answer = Response('<h1>Not Found</h1>', status=404)
    nova = connect(
        Nova,
        simulator.credentials('doctor'),
        nova={'endpoint_override': broken.url},
    )

    with pytest.raises(RefusedError):
        nova.get_server('some-id')


def test_a_neutron_without_the_extension_says_so(simulator, broken):
    broken.answer = Response(status=404)
    neutron = connect(
        Neutron,
        simulator.credentials('doctor'),
        neutron={'endpoint_override': broken.url},
    )

    assert not neutron.has_data_plane_status()
