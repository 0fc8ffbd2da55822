"""Receivers that cost more than a plain one: encrypted, or hung."""

import itertools

import trustme

from benchmarks import alarms
from benchmarks.figures import Figure
from benchmarks.hung import HungReceivers
from benchmarks.receiver import Receiver
from benchmarks.stage import HOST, folder, staged, start
from benchmarks.stopwatch import Stopwatch, figure
from tests.support.waiting import wait_until
from tests.support.world import event

_COUNTS = {
    'connections': 'connections',
    'full': 'full handshakes',
    'resumed': 'resumed handshakes',
}


def https(run):
    """One HTTPS receiver (TLS 1.3, P-256), with no connection open."""
    with folder() as path:
        authority = trustme.CA()
        authority.cert_pem.write_to_path(path / 'ca.pem')
        issued = authority.issue_cert('127.0.0.1')
        issued.private_key_and_cert_chain_pem.write_to_path(path / 'own.pem')
        with (
            Receiver(path / 'own.pem') as receiver,
            staged(run, 3, 0) as world,
        ):
            world.doctor.configure(notifier={'ca_file': path / 'ca.pem'})
            return _over_https(run, world, receiver)


def _over_https(run, world, receiver):
    paths, figures = {}, []
    for host, count in ('compute1', 1), ('compute2', run.size(100, 3)):
        doomed = [world.cloud.boot('tenant-a', host) for _ in range(count)]
        paths[host] = alarms.one_for_each(
            world.doctor.db, doomed, receiver.url
        )
    start(world.doctor)
    with Stopwatch.on(world, receiver, run) as stopwatch:
        for host, resumes in itertools.product(paths, (False, True)):
            stopwatch.fault(event(host), paths[host])  # not counted
            receiver.counts()
            timings, counts = [], []
            for _ in range(run.rounds):
                if not resumes:
                    receiver.forget_sessions()
                timings.append(stopwatch.fault(event(host), paths[host]))
                counts.append(receiver.counts())
            session = 'an earlier session' if resumes else 'no session'
            figures += _figures(len(paths[host]), session, timings, counts)
    return figures


def _figures(servers, session, timings, counts):
    if servers == 1:
        return [figure(f'1 server, {session}: alarm', timings, 'last')]
    name = f'{servers} servers, {session}'
    return [
        figure(f'{name}: first alarm', timings, 'first'),
        figure(f'{name}: last alarm', timings, 'last'),
        *(
            Figure(f'{name}: {words}', [each[key] for each in counts], '')
            for key, words in _COUNTS.items()
        ),
    ]


def hung(run):
    """A healthy receiver's ten alarms, beside 50 receivers that hang."""
    variants = {
        'they answer after each fault': (False, False),
        'they never answer': (False, True),
        'each hears of five servers': (True, False),
    }
    figures = []
    for name, variant in variants.items():
        timings = _beside_hung(run, *variant)
        figures += [
            figure(f'{name}: first alarm', timings, 'first'),
            figure(f'{name}: last alarm', timings, 'last'),
        ]
    return figures


def _beside_hung(run, whole_project, for_good):
    with (
        Receiver() as receiver,
        HungReceivers(run.size(50, 2)) as others,
        staged(run, 3, 10) as world,
        Stopwatch.on(world, receiver, run) as stopwatch,
    ):
        db, doomed = world.doctor.db, world.cloud.servers(HOST)
        rows = [
            alarms.row(s.project_id, None if whole_project else s.id, url)
            for s, url in zip(itertools.cycle(doomed), others.urls)
        ]
        alarms.store(db, rows)
        paths = alarms.one_for_each(db, doomed, receiver.url)
        start(world.doctor)
        timings = []
        for _ in range(run.rounds + 1):
            receiver.hang_up()
            timings.append(stopwatch.time(event(HOST), paths))
            wait_until(others.are_all_called)
            if for_good:
                stopwatch.end_faults()
            else:
                others.answer(len(rows) * (5 if whole_project else 1))
                stopwatch.clear()
    return timings[1:]
