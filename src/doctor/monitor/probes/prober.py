"""Sending a round of probes each interval, and gathering the answers.

A stall makes no misses: a probe's time runs from when it has really left,
what has arrived is read before it is given up, and lost rounds stay lost.
"""

import collections
import errno
import logging
import math
import socket
import time
from dataclasses import dataclass, field

import prometheus_client

from doctor.monitor.probes.icmp import IcmpPinger
from doctor.monitor.probes.networks import ICMP
from doctor.monitor.probes.plan import Plan, Round, Target
from doctor.monitor.probes.poller import Poller
from doctor.monitor.probes.tcp import TcpPinger

LOG = logging.getLogger(__name__)

_BURST = 64  # probes between two readings, so that no buffer overflows
_LONGEST_WAIT = 0.25
_WARN_EVERY = 60
# Where hosts announce their own routes, a dead one has none.
_NO_ROUTE = (errno.ENETUNREACH, errno.EHOSTUNREACH, errno.EHOSTDOWN)

_ROUNDS = prometheus_client.Counter(
    'doctor_probe_rounds', 'Rounds in which every address was probed.'
)
_PROBES = prometheus_client.Counter(
    'doctor_probes', 'Probes, by outcome.', ['outcome']
)


@dataclass
class _OpenRound:
    plan: Plan
    serials: range  # in the order of the plan's targets
    unsent: set[Target] = field(default_factory=set)
    tried: int = 0
    ends_at: float = math.inf  # until the last has left


class Prober:
    """For one thread."""

    def __init__(self, interval: float, timeout: float) -> None:
        self._interval = interval
        self._timeout = timeout
        self._poller = Poller()
        self._waiting: set[int] = set()
        self._tcp = TcpPinger(self._poller, self._waiting.discard)
        self._icmp: dict[socket.AddressFamily, IcmpPinger] = {}
        self._open: collections.deque[_OpenRound] = collections.deque()
        self._next_serial = 0
        self._next_round_at = 0.0
        self._next_warning_at = 0.0

    def advance(self, plan: Plan) -> Round | None:
        """Do what is due, or wait a little. Returns a round that has ended."""
        now = time.monotonic()
        if self._open and self._open[0].ends_at <= now:
            self._poller.poll()
            return self._end(self._open.popleft())
        # Burst by burst, so that an earlier round can end in between.
        if self._open and self._open[-1].ends_at == math.inf:
            self._send_burst(self._open[-1])
            return None
        if self._next_round_at <= now:
            on_time = now - self._next_round_at < self._interval / 2
            start = self._next_round_at if on_time else now
            self._next_round_at = start + self._interval
            self._begin(plan)
            return None
        due = min(self._next_round_at, now + _LONGEST_WAIT)
        if self._open:
            due = min(due, self._open[0].ends_at)
        self._poller.poll(due - now)
        return None

    def close(self) -> None:
        self._tcp.close()
        for pinger in self._icmp.values():
            pinger.close()
        self._poller.close()

    def _begin(self, plan: Plan) -> None:
        first = self._next_serial
        self._next_serial += len(plan.targets)
        round = _OpenRound(plan, range(first, self._next_serial))
        self._waiting.update(round.serials)
        self._open.append(round)

    def _send_burst(self, round: _OpenRound) -> None:
        burst = round.plan.targets[round.tried : round.tried + _BURST]
        first = round.serials.start + round.tried
        round.tried += len(burst)
        for serial, target in enumerate(burst, first):
            try:
                self._send(serial, target)
            except OSError as error:
                self._tcp.give_up(serial)
                if error.errno not in _NO_ROUTE:
                    round.unsent.add(target)
                    self._warn(target, error)
        if round.tried == len(round.serials):
            round.ends_at = time.monotonic() + self._timeout
        self._poller.poll()

    def _send(self, serial: int, target: Target) -> None:
        family = socket.AF_INET6 if ':' in target.address else socket.AF_INET
        if target.port != ICMP:
            self._tcp.send(serial, family, target)
            return
        if family not in self._icmp:
            answered = self._waiting.discard
            self._icmp[family] = IcmpPinger(family, self._poller, answered)
        self._icmp[family].send(serial, target.address)

    def _end(self, round: _OpenRound) -> Round:
        answered = set()
        for serial, target in enumerate(
            round.plan.targets, round.serials.start
        ):
            if serial in self._waiting:
                self._waiting.remove(serial)
                self._tcp.give_up(serial)
            else:
                answered.add(target)
        missed = len(round.serials) - len(answered) - len(round.unsent)
        _ROUNDS.inc(bool(round.serials))
        _PROBES.labels('answered').inc(len(answered))
        _PROBES.labels('missed').inc(missed)
        _PROBES.labels('unsent').inc(len(round.unsent))
        return Round(round.plan, answered, round.unsent)

    def _warn(self, target: Target, error: OSError) -> None:
        if (now := time.monotonic()) >= self._next_warning_at:
            self._next_warning_at = now + _WARN_EVERY
            LOG.warning('Cannot probe %s: %s', target.address, error)
