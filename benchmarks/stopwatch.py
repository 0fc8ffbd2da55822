"""A receiver in its own process, which only notes when webhooks arrive."""

import contextlib
import multiprocessing
import socket
import time

_ANSWER = b'HTTP/1.1 204 No Content\r\n\r\n'


@contextlib.contextmanager
def stopwatch():
    """Yields its URL, and a function that gets the next `count` times."""
    ours, theirs = multiprocessing.Pipe()
    with socket.create_server(('127.0.0.1', 0), backlog=1024) as listener:
        process = multiprocessing.Process(
            target=_serve, args=(listener, theirs)
        )
        process.start()

        def arrivals(count):
            ours.send(count)
            assert ours.poll(60), 'not all webhooks arrived'
            return ours.recv()

        try:
            yield f'http://127.0.0.1:{listener.getsockname()[1]}/', arrivals
        finally:
            process.kill()
            process.join()


def _serve(listener, pipe):
    while True:
        pipe.send([receive(listener) for _ in range(pipe.recv())])


def receive(listener):
    """The time at which the next request had arrived whole."""
    connection, _ = listener.accept()
    with connection, connection.makefile('rb') as request:
        while (line := request.readline().lower()).strip():
            if line.startswith(b'content-length:'):
                length = int(line.partition(b':')[2])
        request.read(length)
        arrived_at = time.monotonic()
        connection.sendall(_ANSWER)
    return arrived_at
