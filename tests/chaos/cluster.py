"""Two replicas of every service, and callers who try both."""

import itertools
import threading

import requests

from doctor.cmd.assembly import SERVICES
from tests.support import servers
from tests.support.forks import Forks
from tests.support.waiting import wait_until

SIDES = (1, 2)
# Longer than any upset. A caller who gave up on a frozen door would have its
# report arrive after later ones, as a new failure.
PATIENCE = 120


class Cluster(Forks):
    """On Galera, each side has a node of its own."""

    def __init__(self, folder, database_urls, transport_url):
        super().__init__(folder, database_urls[0], transport_url)
        self._databases = dict(
            zip(SIDES, itertools.cycle(database_urls), strict=False)
        )
        self._ports = {
            (door, side): servers.free_port()
            for door in ('api', 'monitor')
            for side in SIDES
        }
        self.api, self.monitor = self.url('api', 1), self.url('monitor', 1)

    def __exit__(self, *exc_info):
        self.kill(*self.running)
        self.db.close()

    def url(self, door, side):
        return f'http://127.0.0.1:{self._ports[door, side]}'

    def start(self, *replicas):
        everything = [f'{name}.{side}' for name in SERVICES for side in SIDES]
        super().start(*replicas or everything)

    def config_file(self, replica='manage.1'):
        side = int(replica.partition('.')[2])
        self.configure(
            database={'connection': self._databases[side]},
            api={'bind_port': self._ports['api', side]},
            monitor={'bind_port': self._ports['monitor', side]},
        )
        return super().config_file(replica)


class Doors:
    def __init__(self, cluster):
        self.errors = []  # answers that no outage excuses
        self.retries = 0
        self._cluster = cluster
        self._lock = threading.Lock()

    def call(self, door, side, token, method, path, **arguments):
        """Begin at one side, and go on until either has answered."""
        sides = itertools.cycle(sorted(SIDES, key=lambda s: s != side))

        def attempt():
            try:
                response = requests.request(
                    method,
                    self._cluster.url(door, next(sides)) + path,
                    headers={'X-Auth-Token': token},
                    timeout=PATIENCE,
                    **arguments,
                )
            except requests.RequestException:
                response = None
            if response is not None and response.status_code < 500:
                return [response]
            with self._lock:
                self.retries += 1
            if response is not None and response.status_code != 503:
                self.errors.append(f'{method} {path}: {response.text}')

        (response,) = wait_until(attempt, path, PATIENCE, pause=0.2)
        assert response.ok, f'{method} {path}: {response.text}'
        return response.json()
