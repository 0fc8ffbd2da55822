"""Connections and TLS sessions that serve more than one webhook."""

import contextlib
import http.server
import socket
import ssl
import threading
import time
import types
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
import trustme

from doctor.core.runtime import running
from doctor.drivers.webhook import ForbiddenAddressError, Webhooks
from tests.support.waiting import wait_until

OK = b'HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok'


@pytest.fixture(autouse=True)
def idle_at_first(monkeypatch):
    """Long enough for the slowest machine, unless a test says otherwise."""

    def set_to(seconds):
        name = 'doctor.drivers.webhook.connections._IDLE_SECONDS_AT_FIRST'
        monkeypatch.setattr(name, seconds)

    set_to(60)
    return set_to


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = 'HTTP/1.1'

    def setup(self):
        super().setup()
        self.server.opened.append(self.connection)

    def do_POST(self):
        if self.path != '/unread':
            self.rfile.read(int(self.headers['Content-Length']))
        answer = self.server.answers.pop(0) if self.server.answers else OK
        self.server.resumed.append(
            getattr(self.connection, 'session_reused', None)
        )
        self.wfile.write(answer)
        self.close_connection = not answer

    def finish(self):
        super().finish()
        self.server.closed += 1


@contextlib.contextmanager
def receiver(*answers, kind=http.server.ThreadingHTTPServer, tls=None):
    with kind(('127.0.0.1', 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.answers, server.closed = list(answers), 0
        server.opened, server.resumed = [], []
        scheme = 'https' if tls else 'http'
        server.url = f'{scheme}://127.0.0.1:{server.server_port}/'
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextlib.contextmanager
def sending(may_reach=lambda address: True, **options):
    webhooks = Webhooks(10, may_reach, **options)
    with running([webhooks]):
        yield lambda url: webhooks.post(url, b'{}', {})


def test_a_connection_serves_many_webhooks():
    with receiver() as server, sending() as post:
        assert [post(server.url + path) for path in 'abc'] == [200] * 3
        assert len(server.opened) == 1


def test_an_idle_connection_ends(idle_at_first):
    idle_at_first(0.02)

    with receiver() as server, sending() as post:
        post(server.url)

        wait_until(lambda: server.closed == 1, 'the idle connection to end')


@pytest.mark.parametrize(
    'first',
    [
        OK.replace(b'OK', b'OK\r\nConnection: close'),
        OK + b'HTTP/1.1 500 No\r\nContent-Length: 0\r\n\r\n',
        OK + b'more',
    ],
    ids=['asks to close', 'answers twice', 'says too much'],
)
def test_a_connection_in_doubt_is_not_used_again(first):
    with receiver(first) as server, sending() as post:
        assert [post(server.url), post(server.url)] == [200, 200]
        assert len(server.opened) == 2


def test_a_refusal_ends_its_connection():
    with receiver(OK.replace(b'200', b'404')) as server, sending() as post:
        assert [post(server.url + 'unread'), post(server.url)] == [404, 200]
        assert len(server.opened) == 2


def test_a_receiver_that_leaves_bodies_unread_gets_new_connections():
    with receiver() as server, sending() as post:
        assert [post(server.url + 'unread') for _ in range(4)] == [200] * 4
        assert len(server.opened) == len(server.resumed) == 4


def test_an_answer_without_a_length_is_not_waited_out():
    with receiver(b'HTTP/1.1 200 OK\r\n\r\n') as server:
        webhooks = Webhooks(3600, lambda address: True)
        pool = ThreadPoolExecutor(1)
        sent = pool.submit(webhooks.post, server.url, b'{}', {})
        try:
            wait_until(sent.done)
        finally:
            with contextlib.suppress(OSError):
                server.opened[0].shutdown(socket.SHUT_RDWR)
            pool.shutdown()

    assert sent.result() == 200


def test_words_on_an_idle_connection_are_not_the_next_answer():
    with receiver() as server, sending() as post:
        post(server.url)
        server.opened[0].sendall(b'HTTP/1.1 408 Idle\r\n\r\n')

        assert post(server.url) == 200


def test_a_connection_that_ends_as_it_is_used_again_costs_no_attempt():
    with receiver(OK, b'') as server, sending() as post:
        assert [post(server.url), post(server.url)] == [200, 200]
        assert len(server.opened) == 2


def test_an_open_connection_is_no_way_past_the_guard():
    verdicts = [True, False, False]

    with receiver() as server, sending(lambda _: verdicts.pop(0)) as post:
        post(server.url)
        with pytest.raises(ForbiddenAddressError):
            post(server.url)
        assert len(server.resumed) == 1


def test_a_server_of_one_connection_at_a_time_hears_them_all(
    monkeypatch, idle_at_first
):
    idle_at_first(0.02)
    monkeypatch.setattr('doctor.drivers.webhook.connections._IDLE_SECONDS', 60)

    class OneAtATime(http.server.HTTPServer):
        request_queue_size = 16

        def verify_request(self, *_):
            return together.wait()

    together = threading.Event()
    asked = []

    def may_reach(address):
        asked.append(address)
        if len(asked) == 8:
            together.set()
        return True

    with (
        receiver(kind=OneAtATime) as server,
        sending(may_reach) as post,
        ThreadPoolExecutor(8) as pool,
    ):
        assert list(pool.map(post, [server.url] * 8)) == [200] * 8


CLOSING = OK.replace(b'OK', b'OK\r\nConnection: close')


def authority_and_context(folder, **validity):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(ca_file := str(folder / 'ca.pem'))
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert('127.0.0.1', **validity).configure_cert(tls)
    return ca_file, tls


@pytest.mark.parametrize(
    'version', [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3]
)
def test_tls_keeps_its_connection_and_resumes_its_session(tmp_path, version):
    ca_file, tls = authority_and_context(tmp_path)
    tls.maximum_version = version

    with (
        receiver(OK, CLOSING, CLOSING, tls=tls) as server,
        sending(ca_file=ca_file) as post,
    ):
        assert [post(server.url) for _ in range(4)] == [200] * 4
        assert len(server.opened) == 3
        assert server.resumed == [False, False, True, True]


@pytest.mark.parametrize(
    ('valid_minutes', 'step_minutes'),
    [(30, 20), (600, 40)],
    ids=['its certificate', 'an hour'],
)
def test_no_session_outlasts(
    tmp_path, monkeypatch, valid_minutes, step_minutes
):
    expiry = datetime.now(UTC) + timedelta(minutes=valid_minutes)
    ca_file, tls = authority_and_context(tmp_path, not_after=expiry)
    clock = types.SimpleNamespace(monotonic=time.monotonic)
    monkeypatch.setattr('doctor.drivers.webhook.connections.time', clock)

    with (
        receiver(*[CLOSING] * 3, tls=tls) as server,
        sending(ca_file=ca_file) as post,
    ):
        for n in range(3):
            clock.time = lambda n=n: time.time() + 60 * step_minutes * n
            post(server.url)

    assert server.resumed == [False, True, False]
