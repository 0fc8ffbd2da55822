"""The profile of a drill. No I/O."""

from collections.abc import Iterator
from datetime import datetime

from doctor.profiler import Mark, Point, Profile, building
from doctor.profiler.checkpoints import DOCTOR
from doctor.profiler.model import Absence, Status
from doctor.verification.trial import Trial

_HERE = 'this machine'
# A drill has one time in the inspector, and its way there is one component.
_CHAIN = {
    **DOCTOR,
    Point.FOUND_AFFECTED: DOCTOR[Point.FOUND_AFFECTED]._replace(
        component='intake + inspector'
    ),
}
_ABSENCES = {
    **dict.fromkeys(
        (
            Point.NOTIFIED_SERVER_ERROR,
            Point.FENCED,
            Point.MARKED_HOST_DOWN,
            Point.SET_SERVER_ERROR,
            Point.RECOVERED,
        ),
        Absence(Status.NOT_APPLICABLE, 'not in a drill'),
    ),
    Point.TRANSFORMED_EVENT: Absence(
        Status.NOT_APPLICABLE, 'Doctor needs no Ceilometer'
    ),
}


def profile_of(trial: Trial) -> Profile:
    return building.build(_marks(trial), _CHAIN, _ABSENCES)


def _marks(trial: Trial) -> Iterator[Mark]:
    progress = trial.progress or {}
    delivery = progress.get('delivery') or {}
    yield Mark(Point.HOST_DOWN, trial.tried_at, _HERE)
    if trial.arrival:
        yield Mark(Point.RECEIVED_ALARM, trial.arrival.at, _HERE)
    handled = trial.arrival and delivery.get('state') == 'delivered'
    for point, at, service in (
        (Point.RAW_FAILURE, progress.get('received_at'), 'monitor'),
        (Point.FOUND_AFFECTED, progress.get('inspected_at'), 'inspector'),
        (Point.EVALUATED_EVENT, delivery.get('created_at'), 'notifier'),
        (Point.FIRED_ALARM, delivery.get('sent_at'), 'notifier'),
        (Point.HANDLED_ALARM, handled and delivery['finished_at'], 'notifier'),
    ):
        if at:
            yield Mark(point, datetime.fromisoformat(at), f'doctor-{service}')
