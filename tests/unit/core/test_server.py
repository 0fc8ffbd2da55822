"""A door that is stopped first answers all that it has begun to hear."""

import contextlib
import http.client
import socket
import threading

import flask
import pytest
from oslo_config import cfg

from doctor.core.http.server import Server, listen_options
from tests.support.waiting import wait_until

REQUESTS = 40  # more than it has threads
LARGE = b'x' * 200_000


def test_the_drain():
    app, freed, begun = flask.Flask('door'), threading.Event(), []

    @app.post('/<pace>')
    def answer(pace):
        if pace == 'slow':
            begun.append(pace)
            freed.wait(60)
        return LARGE

    conf = cfg.ConfigOpts()
    conf.register_opts(listen_options(port=0), 'door')
    server = Server(app, conf, 'door')
    server.start()
    address = '127.0.0.1', int(server.url.rpartition(':')[2])

    def ask(pace, body=b'12'):
        client = http.client.HTTPConnection(*address, timeout=60)
        stack.callback(client.close)
        client.request('POST', f'/{pace}', body, {'Content-Length': '2'})
        return client

    with contextlib.ExitStack() as stack:
        stack.callback(freed.set)
        idle = ask('quick')
        idle.getresponse().read()
        half_sent = ask('quick', body=b'1')
        waiting = [ask('slow') for _ in range(REQUESTS)]
        channels = server._waitress.active_channels
        wait_until(
            lambda: (
                sum(bool(c.requests) for c in channels.copy().values())
                == REQUESTS
            ),
            'all to be heard',
        )
        (stopping := threading.Thread(target=server.stop)).start()

        assert idle.sock.recv(1) == b''
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(address)
        half_sent.send(b'2')
        freed.set()
        for client in half_sent, *waiting:
            assert client.getresponse().read() == LARGE
        stopping.join()
    assert len(begun) == REQUESTS
