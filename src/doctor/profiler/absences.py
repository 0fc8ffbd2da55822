"""Why a checkpoint of one of Doctor's faults would have no time."""

from doctor.client.connection import Json
from doctor.profiler.checkpoints import Point
from doctor.profiler.model import Absence, Status

_ALARMS = (
    Point.EVALUATED_EVENT,
    Point.FIRED_ALARM,
    Point.RECEIVED_ALARM,
    Point.HANDLED_ALARM,
)
_NOVA = Point.MARKED_HOST_DOWN, Point.SET_SERVER_ERROR


def of_fault(
    fault: Json, report: Json | None, deliveries: list[Json]
) -> dict[Point, Absence]:
    undated = 'its report has no time' if report else 'its report is not found'
    return {
        Point.HOST_DOWN: _missing(undated),
        Point.NOTIFIED_SERVER_ERROR: _telling(fault),
        Point.TRANSFORMED_EVENT: _needless('Doctor needs no Ceilometer'),
        **_alarms(deliveries),
        **_actions(fault),
        Point.RECOVERED: _needless('the host failed again')
        if fault['closed_at']
        else _missing('the fault is still open'),
    }


def has_ended_well(fault: Json) -> bool:
    return bool(fault['closed_at']) and 'failed again' not in fault['reason']


def _missing(why: str) -> Absence:
    return Absence(Status.MISSING, why)


def _needless(why: str) -> Absence:
    return Absence(Status.NOT_APPLICABLE, why)


def _telling(fault: Json) -> Absence:
    if fault['state'] == 'silenced':
        return _missing('the fault is silenced')
    if fault['servers'] or fault['ports']:
        return _missing('no owner has been told')
    return _needless('no server is affected')


def _alarms(deliveries: list[Json]) -> dict[Point, Absence]:
    if not deliveries:
        return dict.fromkeys(_ALARMS, _missing('no alarm has fired'))
    error = next(filter(None, (d['last_error'] for d in deliveries)), None)
    return {
        Point.FIRED_ALARM: _missing('no attempt has ended'),
        Point.RECEIVED_ALARM: _missing("only the receiver's log can tell"),
        Point.HANDLED_ALARM: _missing(error or 'no receiver has answered'),
    }


def _actions(fault: Json) -> dict[Point, Absence]:
    steps = {entry['step'] for entry in fault['timeline']}
    all_three = Point.FENCED, *_NOVA
    if fault['response'] != 'fail' or fault['scope'] not in ('host', 'domain'):
        return dict.fromkeys(all_three, _needless('no host is down'))
    if 'fenced' not in steps and fault['closed_at']:
        return dict.fromkeys(all_three, _needless('it ended with no fence'))
    if 'fenced' not in steps:
        return dict.fromkeys(_NOVA, _missing('it waits for the fence')) | {
            Point.FENCED: _missing('the host is not known to be off')
        }
    if 'would_force_down' in steps:
        return dict.fromkeys(_NOVA, _needless('a dry run'))
    is_over = fault['closed_at'] or not fault['servers']
    absent = _needless if is_over else _missing
    return {
        Point.MARKED_HOST_DOWN: _missing('Doctor has not forced it down'),
        Point.SET_SERVER_ERROR: absent('Doctor has reset no server'),
    }
