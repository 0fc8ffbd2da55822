"""The profile of a fault, from what Doctor's API says of it. No I/O."""

import collections
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, tzinfo

from doctor.client.connection import Json
from doctor.profiler import absences, building, times
from doctor.profiler.checkpoints import CONSERVATIVE, DOCTOR, Mark, Point
from doctor.profiler.model import Profile

_MONITOR, _DOOR = 'the monitor', 'doctor-monitor'
_INSPECTOR, _NOTIFIER = 'doctor-inspector', 'doctor-notifier'
_STEPS = {
    'fenced': Point.FENCED,
    'forced_down': Point.MARKED_HOST_DOWN,
    'server_reset': Point.SET_SERVER_ERROR,
    'evacuation_done': Point.RECOVERED,
    'server_rebooted': Point.RECOVERED,
}
# In OPNFV's, Alertmanager's and collectd's, Masakari's and Redfish's reports.
_TIME_FIELDS = 'time', 'startsAt', 'generated_time', 'EventTimestamp'
_FAILURES = 'compute.instance.update', '.opened'
_PORT_FAILURE = 'port.update.end'


def of_fault(
    fault: Json,
    report: Json | None = None,
    marks: Iterable[Mark] = (),
    zone: tzinfo = UTC,
) -> Profile:
    """`report` is the fault's first, and `zone` that of its monitor.

    `marks` are what others saw, such as a receiver. They replace Doctor's own
    of the same checkpoints.
    """
    given = list(marks)
    replaced = {mark.point for mark in given}
    own = [*_dated_by_monitor(report, zone), *marks_of(fault)]
    deliveries = alarms_of(fault)
    waits_for_nova = any(
        entry['step'] == 'told' and "by Nova's word" in entry['detail']
        for entry in fault['timeline']
    )
    return building.build(
        [*given, *(mark for mark in own if mark.point not in replaced)],
        CONSERVATIVE if waits_for_nova else DOCTOR,
        absences.of_fault(fault, report, deliveries),
        fault_id=fault['id'],
        subject=fault['subject'],
        notes=list(_notes(fault, deliveries)),
        some_are_lost=any(d['state'] != 'delivered' for d in deliveries),
    )


def alarms_of(fault: Json) -> list[Json]:
    """The deliveries of the bad news, and not those of its later course."""

    def having(*endings: str) -> list[Json]:
        deliveries = fault['deliveries']
        return [d for d in deliveries if d['event_type'].endswith(endings)]

    # A dead host's ports wait for its fence, which is no delay of the alarm.
    of_ports = [] if fault['servers'] else [_PORT_FAILURE]
    return having(*_FAILURES, *of_ports) or having('.suspected')


def marks_of(fault: Json) -> Iterator[Mark]:
    yield from _opening(fault)
    yield from _course(fault)
    for kind in 'server', 'port':
        for each in fault[f'{kind}s']:
            # A dead host's ports are told of only once it is fenced.
            if each['told_at'] and (kind == 'server' or not fault['servers']):
                point, id = Point.NOTIFIED_SERVER_ERROR, each[f'{kind}_id']
                yield _mark(point, each['told_at'], _INSPECTOR, id)
    for delivery in alarms_of(fault):
        ids = delivery['id'], delivery['alarm_id'], delivery['resource_id']
        answered = delivery['state'] == 'delivered'
        for point, at in (
            (Point.EVALUATED_EVENT, delivery['created_at']),
            (Point.FIRED_ALARM, delivery['sent_at']),
            (Point.HANDLED_ALARM, answered and delivery['finished_at']),
        ):
            if at:
                yield _mark(point, at, _NOTIFIER, *ids)


def _mark(point: Point, at: str, source: str, *ids: str | None) -> Mark:
    known = frozenset(filter(None, ids))
    return Mark(point, datetime.fromisoformat(at), source, known)


def _dated_by_monitor(report: Json | None, zone: tzinfo) -> Iterator[Mark]:
    if report is None:
        return
    arrival = datetime.fromisoformat(report['received_at'])
    for field in _TIME_FIELDS:
        if moment := times.find(
            str(report['event'].get(field)), zone, arrival
        ):
            at, precision = moment
            yield Mark(Point.HOST_DOWN, at, _MONITOR, precision=precision)
            return


def _opening(fault: Json) -> Iterator[Mark]:
    """If it waited for witnesses, the report that settled it counts."""
    reported, found = fault['opened_at'], None
    if settling := _settling(fault):
        reported, found = settling
    elif opened := _own_times(fault, 'opened'):
        found = opened[0]
    yield _mark(Point.RAW_FAILURE, reported, _DOOR)
    if found:
        yield _mark(Point.FOUND_AFFECTED, found, _INSPECTOR)


def _settling(fault: Json) -> tuple[str, str] | None:
    reports = []
    for entry in fault['timeline']:
        if entry['host'] is None and entry['step'] == 'reported':
            reports.append(entry['at'])
        elif entry['host'] is None and entry['step'] == 'established':
            by_report = len(reports) > 1 and not _own_times(fault, 'silenced')
            return (reports[-1], entry['at']) if by_report else None
    return None


def _own_times(fault: Json, step: str) -> list[str]:
    return [
        entry['at']
        for entry in fault['timeline']
        if entry['step'] == step and entry['host'] is None
    ]


def _course(fault: Json) -> Iterable[Mark]:
    """The first time of each step, for each host or server."""
    marks: dict[tuple[Point, str | None], Mark] = {}
    for entry in fault['timeline']:
        is_domains_own = fault['hosts'] and entry['host'] is None
        if (point := _STEPS.get(entry['step'])) and not is_domains_own:
            server = entry['server_id']
            mark = _mark(point, entry['at'], _INSPECTOR, server, entry['host'])
            marks.setdefault((point, server or entry['host']), mark)
    runs_again = any(point is Point.RECOVERED for point, _ in marks)
    if absences.has_ended_well(fault) and not runs_again:
        ended = _mark(Point.RECOVERED, fault['closed_at'], _INSPECTOR)
        return [*marks.values(), ended]
    return marks.values()


def _notes(fault: Json, deliveries: list[Json]) -> Iterator[str]:
    if _settling(fault):
        yield (
            'The fault was first only suspected; its raw failure is the '
            'report that settled it.'
        )
    if _own_times(fault, 'silenced'):
        yield "A silence covered it, which counts as the inspector's time."
    states = collections.Counter(d['state'] for d in deliveries)
    for state, count in sorted(states.items()):
        if state != 'delivered':
            yield f'Deliveries {state}: {count} of {len(deliveries)}.'
    if again := sum(delivery['attempts'] > 1 for delivery in deliveries):
        yield (
            f'Deliveries tried more than once: {again} of {len(deliveries)}. '
            "Their earlier attempts count as the sender's time."
        )
