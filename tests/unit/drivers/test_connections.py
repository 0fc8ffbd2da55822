"""Connections and TLS sessions that serve more than one webhook."""

import contextlib
import http.server
import ssl
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import trustme

from doctor.core.runtime import running
from doctor.drivers.webhook import ForbiddenAddressError, Webhooks
from tests.support.waiting import wait_until

OK = b'HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok'


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = 'HTTP/1.1'

    def setup(self):
        super().setup()
        self.server.opened.append(self.connection)

    def do_POST(self):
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


def test_a_connection_serves_many_webhooks_and_then_ends():
    with receiver() as server, sending() as post:
        assert [post(server.url + path) for path in 'abc'] == [200] * 3
        assert len(server.opened) == 1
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


def test_a_server_of_one_connection_at_a_time_hears_them_all(monkeypatch):
    monkeypatch.setattr('doctor.drivers.connections._IDLE_SECONDS', 60)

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


@pytest.mark.parametrize(
    'version', [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3]
)
def test_tls_keeps_its_connection_and_resumes_its_session(tmp_path, version):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(ca_file := str(tmp_path / 'ca.pem'))
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.maximum_version = version
    authority.issue_cert('127.0.0.1').configure_cert(tls)
    closing = OK.replace(b'OK', b'OK\r\nConnection: close')

    with (
        receiver(OK, closing, closing, tls=tls) as server,
        sending(ca_file=ca_file) as post,
    ):
        assert [post(server.url) for _ in range(4)] == [200] * 4
        assert len(server.opened) == 3
        assert server.resumed == [False, False, True, True]
