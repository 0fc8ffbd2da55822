"""Killing and freezing, one upset after another."""

import random
import time
from typing import NamedTuple

from doctor.cmd.assembly import SERVICES
from tests.chaos.cluster import SIDES

KINDS = ('kill', 'freeze', 'broker', 'database')
_AWAY = {'kill': 6, 'freeze': 6, 'broker': 5, 'database': 3}  # at least
_CALM = 4


class Upset(NamedTuple):
    kind: str
    began: float
    ended: float


class Upsets:
    def __init__(self, cluster, broker, database, seed, wait_for_owed):
        """Nothing returns until what is owed has been done without it."""
        self.log = []
        self._cluster = cluster
        self._wait_for_owed = wait_for_owed
        self._servers = {'broker': broker, 'database': database}
        self._dice = random.Random(seed)

    def make(self, kinds, is_over):
        """Each kind comes once in a round. None is left half done."""
        while kinds:
            for kind in self._dice.sample(kinds, len(kinds)):
                if is_over.wait(self._dice.uniform(0.5, 1) * _CALM):
                    return
                began = time.monotonic()
                self._upset(kind)
                self.log.append(Upset(kind, began, time.monotonic()))

    def _upset(self, kind):
        cluster = self._cluster
        if server := self._servers.get(kind):
            server.kill()
            time.sleep(_AWAY[kind])
            try:
                if kind == 'broker':
                    self._wait_for_owed()
            finally:
                server.start()
            return
        victims = [
            f'{name}.{self._dice.choice(SIDES)}'
            for name in SERVICES
            if self._dice.random() < 0.75
        ] or ['inspector.1']
        for victim in victims:
            (cluster.kill if kind == 'kill' else cluster.freeze)(victim)
        time.sleep(_AWAY[kind])
        try:
            self._wait_for_owed()
        finally:
            for victim in victims:  # in turn, to leave the others a processor
                (cluster.start if kind == 'kill' else cluster.thaw)(victim)
