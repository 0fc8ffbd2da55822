"""A way to a server on loopback that a test can open, or freeze."""

import contextlib
import socket
import threading

import sqlalchemy as sa

from tests.support.servers import free_port

_USUAL_PORTS = {'rabbit': 5672, 'postgresql': 5432, 'mysql': 3306}


class Valve(contextlib.ExitStack):
    """Connections to `url` are refused until it is opened."""

    def __init__(self, server_url):
        super().__init__()
        server = sa.make_url(server_url)
        usual = _USUAL_PORTS[server.get_backend_name()]
        self._server = server.host, server.port or usual
        self._port = free_port()
        own = server.set(host='127.0.0.1', port=self._port)
        self.url = own.render_as_string(hide_password=False)
        self._flowing = threading.Event()
        self.thaw, self.freeze = self._flowing.set, self._flowing.clear
        self.callback(self.thaw)

    def open(self):
        self.thaw()
        listener = self._own(socket.create_server(('127.0.0.1', self._port)))
        _in_background(self._accept, listener)

    def _own(self, sock):
        self.enter_context(sock)
        self.callback(_shut, sock)
        return sock

    def _accept(self, listener):
        with contextlib.suppress(OSError):
            while True:
                client = self._own(listener.accept()[0])
                server = self._own(socket.create_connection(self._server))
                _in_background(self._pump, client, server)
                _in_background(self._pump, server, client)

    def _pump(self, source, sink):
        with contextlib.suppress(OSError):
            while data := source.recv(65536):
                self._flowing.wait()
                sink.sendall(data)
        _shut(sink)


def _shut(sock):
    with contextlib.suppress(OSError):
        sock.shutdown(socket.SHUT_RDWR)


def _in_background(work, *arguments):
    threading.Thread(target=work, args=arguments, daemon=True).start()
