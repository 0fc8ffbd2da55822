"""The services with nothing to do, and with a stream of reports."""

import time

import sqlalchemy as sa

from benchmarks import alarms
from benchmarks.figures import Figure, single
from benchmarks.receiver import Receiver
from benchmarks.reporter import Reporter
from benchmarks.stage import processor_seconds, staged, start
from doctor.core.bus import messages
from doctor.messages import Reported
from doctor.monitor.tables import reports
from tests.support.waiting import wait_until
from tests.support.world import event

OFFERED = 220  # a second; more than the target, so that it can be reached
HOSTS, SERVERS_PER_HOST = 20, 10


def idle(run):
    """The processor time of all six services, over ROUNDS seconds."""
    with staged(run, HOSTS, SERVERS_PER_HOST) as world:
        start(world.doctor)
        time.sleep(run.size(5, 0))  # for what each does once, at its start
        shares = shares_of_a_core(world.doctor, run.rounds)
    unit = '% of a core'
    return [
        single('all services', sum(shares.values()), unit, at_most=2),
        *(single(name, share, unit) for name, share in shares.items()),
    ]


def shares_of_a_core(doctor, seconds):
    before = processor_seconds(doctor)
    time.sleep(seconds)
    return {
        name: 100 * (used - before[name]) / seconds
        for name, used in processor_seconds(doctor).items()
    }


def sustained(run):
    """For ROUNDS seconds 20 hosts flap, with a POST for each down and up."""
    bodies = [
        event(f'compute{n % HOSTS + 1}', ('down', 'up')[n // HOSTS % 2])
        for n in range(OFFERED * run.rounds)
    ]
    with (
        Receiver() as receiver,
        staged(run, HOSTS, SERVERS_PER_HOST) as world,
        Reporter(world.doctor.monitor, world.token) as reporter,
    ):
        db = world.doctor.db
        paths = alarms.one_for_each(db, world.cloud.servers(), receiver.url)
        start(world.doctor)
        posts = reporter.stream(bodies, OFFERED).result()
        wait_until(lambda: not world.unclaimed_messages(), 'the end', 600)
        told = {arrival.path for arrival in receiver.arrivals(len(paths))}
        assert told == set(paths)
        with db.read() as connection:
            stored = connection.scalar(sa.select(sa.func.count(reports.c.id)))
            handled = connection.execute(_HANDLED).all()
    seconds = (
        max(claimed for _, claimed in handled)
        - min(created for created, _ in handled)
    ).total_seconds()
    answers = [1000 * (end - began) for began, end in posts]
    waits = [1000 * (end - began).total_seconds() for began, end in handled]
    lost = len(bodies) - min(stored, len(handled))
    return [
        single(
            f'reports handled, of {OFFERED} offered',
            len(handled) / seconds,
            'a second',
            at_least=200,
        ),
        single(f'reports lost, of {len(bodies):,}', lost, '', at_most=0),
        Figure('answer to the monitor', answers, faults=0),
        Figure('from the monitor to the inspector', waits, faults=0),
    ]


_HANDLED = sa.select(messages.c.created_at, messages.c.claimed_at).where(
    messages.c.type == Reported.type,
    messages.c.claimed_at.is_not(None),
)
