"""A monitor in its own process, so that the simulator never holds it up."""

import http.client
import json
import multiprocessing
import time
import urllib.parse
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

_CONNECTIONS = 8


class Reporter(ProcessPoolExecutor):
    def __init__(self, url, token):
        super().__init__(1, multiprocessing.get_context('spawn'))
        self._door = urllib.parse.urlsplit(url).netloc, token

    def report(self, body, after):
        """Pause, and POST on a new connection. Gives its start and end."""
        return self.submit(_report, *self._door, body, after)

    def stream(self, bodies, rate):
        """POST each by itself, so many a second. Gives each one's time."""
        return self.submit(_stream, *self._door, bodies, rate)


def _report(address, token, body, after):
    connection = http.client.HTTPConnection(address, timeout=60)
    data = json.dumps(body).encode()
    time.sleep(after)
    try:
        return _post(connection, token, data)
    finally:
        connection.close()


def _stream(address, token, bodies, rate):
    def send_share(first):
        connection = http.client.HTTPConnection(address, timeout=60)
        times = []
        for n in range(first, len(bodies), _CONNECTIONS):
            time.sleep(max(0, start + n / rate - time.monotonic()))
            data = json.dumps(bodies[n]).encode()
            times.append(_post(connection, token, data))
        connection.close()
        return times

    start = time.monotonic()
    with ThreadPoolExecutor(_CONNECTIONS) as pool:
        shares = pool.map(send_share, range(_CONNECTIONS))
        return sorted(each for share in shares for each in share)


def _post(connection, token, data):
    headers = {'X-Auth-Token': token, 'Content-Type': 'application/json'}
    start = time.monotonic()
    connection.request('POST', '/v1/events', data, headers)
    response = connection.getresponse()
    text = response.read()
    assert response.status == 200, text
    return start, time.monotonic()
