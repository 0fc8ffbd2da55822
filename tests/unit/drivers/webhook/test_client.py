import contextlib
import socket
import ssl
import threading

import pytest
import trustme

from doctor.drivers.webhook import (
    ForbiddenAddressError,
    WebhookError,
    Webhooks,
)
from tests.support.receiver import Receiver
from tests.support.servers import free_port


def post(url, may_reach=lambda address: True, timeout=10, **options):
    return Webhooks(timeout, may_reach, **options).post(url, b'{}', {})


@contextlib.contextmanager
def raw_receiver(behave):
    """`behave(connection, done)` gets the one connection that is made."""
    done = threading.Event()

    def serve():
        with listener.accept()[0] as connection, contextlib.suppress(OSError):
            connection.recv(9999)
            behave(connection, done)

    with socket.create_server(('127.0.0.1', 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield f'http://127.0.0.1:{listener.getsockname()[1]}/'
        done.set()


def drip(head):
    def behave(connection, done):
        connection.sendall(head)
        while not done.wait(0.02):
            connection.sendall(b'x')

    return behave


def test_the_url_is_sent_as_text_with_its_credentials(receiver):
    url = receiver.url.replace('//', '//us%40er:pass@') + '/é x?a=\r\nB: c'

    assert post(url) == 200

    (webhook,) = receiver.webhooks
    assert webhook.path == '/%C3%A9%20x?a=%0D%0AB:%20c'
    assert webhook.headers['authorization'] == 'Basic dXNAZXI6cGFzcw=='
    assert webhook.headers['Host'] == f'127.0.0.1:{receiver.server_port}'


def test_a_redirect_is_not_followed(receiver):
    receiver.answer = lambda webhook: 307

    assert post(receiver.url) == 307
    assert len(receiver.webhooks) == 1


def test_a_name_is_judged_by_its_addresses(receiver):
    url = f'http://localhost:{receiver.server_port}/'

    with pytest.raises(ForbiddenAddressError):
        post(url, lambda address: not address.is_loopback)
    assert receiver.webhooks == []
    assert post(url) == 200


@pytest.mark.parametrize(
    'behave',
    [lambda connection, done: done.wait(), drip(b'HTTP/1.1 200 OK\r\nX: ')],
    ids=['silent', 'dripping'],
)
def test_the_deadline_covers_the_whole_request(behave):
    with (
        raw_receiver(behave) as url,
        pytest.raises(WebhookError, match='no answer'),
    ):
        post(url, timeout=0.2)


def test_a_whole_head_counts_even_if_the_body_drips():
    with raw_receiver(drip(b'HTTP/1.1 200 OK\r\n\r\n')) as url:
        assert post(url, timeout=0.5) == 200


def test_an_interim_answer_is_not_the_answer():
    answers = b'HTTP/1.1 103 Early Hints\r\n\r\nHTTP/1.1 204 OK\r\n\r\n'

    with raw_receiver(lambda c, _: c.sendall(answers)) as url:
        assert post(url) == 204


@pytest.mark.parametrize(
    'answer',
    [
        b'HTTP/1.1 200 OK\n\n',
        b'HTTP/1.0 200\r\n\r\nthanks',
        b'HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nthanks',
        b'HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nthanks',
        b'HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nthanks',
    ],
)
def test_a_sloppy_answer_counts(answer):
    with raw_receiver(lambda c, _: c.sendall(answer)) as url:
        assert post(url) == 200


def test_a_head_without_end_is_refused():
    answer = b'HTTP/1.1 200 OK\r\n' + b'X: y\r\n' * 100_000

    with (
        raw_receiver(lambda c, done: c.sendall(answer) or done.wait()) as url,
        pytest.raises(WebhookError, match='not HTTP'),
    ):
        post(url)


def test_a_host_cannot_break_its_line():
    with pytest.raises(ValueError, match='not a valid URL'):
        post('http://localhost\r\nX/')


def test_errors_quote_neither_the_url_nor_the_answer():
    with (
        raw_receiver(lambda c, _: c.sendall(b'secret banner\r\n')) as url,
        pytest.raises(WebhookError, match=r'^the answer is not HTTP$'),
    ):
        post(url)
    with pytest.raises(WebhookError, match=r'Connection refused$'):
        post(f'http://me:secret@127.0.0.1:{free_port()}/secret')


def test_tls_is_verified(tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(ca_file := str(tmp_path / 'ca.pem'))
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert('127.0.0.1').configure_cert(tls)

    with Receiver(tls) as receiver:
        by_name = receiver.url.replace('127.0.0.1', 'localhost')
        for url, trusted in [(receiver.url, None), (by_name, ca_file)]:
            with pytest.raises(
                WebhookError, match='certificate verify failed'
            ):
                post(url, ca_file=trusted)
        assert post(receiver.url, ca_file=ca_file) == 200
