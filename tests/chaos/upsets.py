"""Killing and freezing, one upset after another."""

import functools
import random
import time
from typing import NamedTuple

from doctor.cmd.assembly import SERVICES
from tests.chaos.cluster import SIDES

KINDS = ('kill', 'freeze', 'broker', 'database')
_AWAY = {'kill': 6, 'freeze': 6, 'broker': 8, 'database': 3}  # at least
_CALM = 6
_WAKE = 2  # seconds after an upset in which its effects may still be felt


class Upset(NamedTuple):
    kind: str
    began: float
    returning: float
    ended: float


def met_by(upsets, start, end):
    """A start takes the processors, so that time has a name of its own."""
    kinds = set()
    for upset in upsets:
        if upset.began < end and start < upset.returning:
            kinds.add(upset.kind)
        elif upset.began < end and start < upset.ended + _WAKE:
            kinds.add(f'{upset.kind} returning')
    return kinds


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
                self._upset(kind)

    def _upset(self, kind):
        began = time.monotonic()
        endings = self._begin(kind)
        try:
            time.sleep(_AWAY[kind])
            if kind != 'database':
                self._wait_for_owed()
        finally:
            returning = time.monotonic()
            for end in endings:  # in turn, to leave the others a processor
                end()
            self.log.append(Upset(kind, began, returning, time.monotonic()))

    def _begin(self, kind):
        """Returns the calls that end it."""
        cluster = self._cluster
        if server := self._servers.get(kind):
            server.kill()
            return [server.start]
        victims = [
            f'{name}.{self._dice.choice(SIDES)}'
            for name in SERVICES
            if self._dice.random() < 0.75
        ] or ['inspector.1']
        for victim in victims:
            (cluster.kill if kind == 'kill' else cluster.freeze)(victim)
        end = cluster.start if kind == 'kill' else cluster.thaw
        return [functools.partial(end, victim) for victim in victims]
