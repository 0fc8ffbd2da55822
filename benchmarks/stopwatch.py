"""Timing one fault after another, from the monitor's POST to the webhooks."""

import contextlib
import random
from typing import NamedTuple

import sqlalchemy as sa

from benchmarks.figures import Figure
from benchmarks.reporter import Reporter
from doctor.core.bus import messages
from doctor.notifier.tables import deliveries
from tests.support.waiting import wait_until


class Timing(NamedTuple):
    """Milliseconds from just before the POST."""

    answer: float
    first: float
    last: float


class Stopwatch(contextlib.ExitStack):
    def __init__(self, doctor, operator, token, receiver, gap):
        super().__init__()
        self._db = doctor.db
        self._operator = operator
        self._receiver = receiver
        self._gap = gap
        self._reporter = self.enter_context(Reporter(doctor.monitor, token))

    @classmethod
    def on(cls, world, receiver, run):
        return cls(
            world.doctor, world.operator, world.token, receiver, run.gap
        )

    def series(self, report, paths, rounds):
        """After one fault that is not counted, as it compiles statements."""
        return [self.fault(report, paths) for _ in range(rounds + 1)][1:]

    def fault(self, report, paths):
        """Real faults are rare, so each finds the connections closed."""
        self._receiver.hang_up()
        timing = self.time(report, paths)
        self.clear()
        return timing

    def time(self, report, paths):
        pause = self._gap * random.uniform(0.75, 1.25)  # in step with no poll
        posted = self._reporter.report(report, after=pause)
        arrivals = self._receiver.arrivals(len(paths))
        start, answered = posted.result()
        assert sorted(each.path for each in arrivals) == sorted(paths)
        moments = answered, arrivals[0].at, arrivals[-1].at
        return Timing(*(1000 * (moment - start) for moment in moments))

    def clear(self):
        """End the faults as an operator does, who needs no quiet period."""
        wait_until(lambda: not self._any(deliveries, state='pending'))
        self.end_faults()

    def end_faults(self):
        for fault in self._open_faults():
            if not fault['part_of']:
                self._operator.clear(fault['id'])
        wait_until(lambda: not self._open_faults(), 'the faults to end', 120)
        wait_until(lambda: not self._any(messages, claimed_at=None))

    def _open_faults(self):
        latest = self._operator.faults(limit=25)
        return [fault for fault in latest if not fault['closed_at']]

    def _any(self, table, **values):
        query = sa.select(table.c.id).filter_by(**values).limit(1)
        with self._db.read() as connection:
            return connection.scalar(query)


def figure(name, timings, moment, **fields):
    """`moment` is a field of `Timing`."""
    return Figure(name, [getattr(t, moment) for t in timings], **fields)
