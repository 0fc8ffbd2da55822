"""The checkpoints of a fault, and which follows from which in each chain."""

import enum
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Final, NamedTuple


class Point(enum.StrEnum):
    HOST_DOWN = 'host_down'
    RAW_FAILURE = 'raw_failure'
    FOUND_AFFECTED = 'found_affected'
    FENCED = 'fenced'
    MARKED_HOST_DOWN = 'marked_host_down'
    SET_SERVER_ERROR = 'set_server_error'
    NOTIFIED_SERVER_ERROR = 'notified_server_error'
    TRANSFORMED_EVENT = 'transformed_event'
    EVALUATED_EVENT = 'evaluated_event'
    FIRED_ALARM = 'fired_alarm'
    RECEIVED_ALARM = 'received_alarm'
    HANDLED_ALARM = 'handled_alarm'
    RECOVERED = 'recovered'

    @property
    def label(self) -> str:
        return self.replace('_', ' ')


@dataclass(frozen=True)
class Mark:
    """One passing of a checkpoint; there may be one for each server."""

    point: Point
    at: datetime
    source: str  # whose clock it is
    # Of a server, an alarm, a delivery and so on. Marks that share one are
    # of the same alarm's way.
    ids: frozenset[str] = frozenset()
    precision: timedelta = timedelta(microseconds=1)


class Lane(enum.StrEnum):
    """Steps follow each other within a lane, and lanes run in parallel."""

    ALARM = 'alarm'
    HOST = 'host'
    SERVERS = 'servers'
    RECOVERY = 'recovery'


class Step(NamedTuple):
    """How a checkpoint is reached."""

    cause: Point
    component: str
    lane: Lane = Lane.ALARM  # unless the alarm waited for it
    # Nova announces a reset before it answers the call, so whoever notes the
    # answer is overtaken by its effect.
    may_be_overtaken: bool = False


Chain = Mapping[Point, Step]

_P = Point
CONVENTIONAL: Final[Chain] = {
    _P.RAW_FAILURE: Step(_P.HOST_DOWN, 'monitor'),
    _P.FOUND_AFFECTED: Step(_P.RAW_FAILURE, 'inspector'),
    _P.FENCED: Step(_P.FOUND_AFFECTED, 'fencing', Lane.HOST),
    _P.MARKED_HOST_DOWN: Step(_P.FENCED, 'force-down', Lane.HOST),
    _P.SET_SERVER_ERROR: Step(
        _P.FOUND_AFFECTED, 'inspector', Lane.SERVERS, may_be_overtaken=True
    ),
    _P.NOTIFIED_SERVER_ERROR: Step(_P.SET_SERVER_ERROR, 'nova'),
    _P.TRANSFORMED_EVENT: Step(_P.NOTIFIED_SERVER_ERROR, 'ceilometer'),
    _P.EVALUATED_EVENT: Step(_P.TRANSFORMED_EVENT, 'aodh-listener'),
    _P.FIRED_ALARM: Step(_P.EVALUATED_EVENT, 'aodh-notifier'),
    _P.RECEIVED_ALARM: Step(_P.FIRED_ALARM, 'network'),
    _P.HANDLED_ALARM: Step(_P.RECEIVED_ALARM, 'receiver'),
    _P.RECOVERED: Step(_P.MARKED_HOST_DOWN, 'recovery', Lane.RECOVERY),
}
DOCTOR: Final[Chain] = {
    **CONVENTIONAL,
    _P.FOUND_AFFECTED: Step(_P.RAW_FAILURE, 'intake'),
    _P.SET_SERVER_ERROR: Step(
        _P.MARKED_HOST_DOWN, 'reset', Lane.SERVERS, may_be_overtaken=True
    ),
    _P.NOTIFIED_SERVER_ERROR: Step(_P.FOUND_AFFECTED, 'inspector'),
    _P.EVALUATED_EVENT: Step(_P.NOTIFIED_SERVER_ERROR, 'evaluator'),
    _P.FIRED_ALARM: Step(_P.EVALUATED_EVENT, 'sender'),
}
# With `notification = conservative` the owners wait for Nova's word.
CONSERVATIVE: Final[Chain] = {
    **DOCTOR,
    # The notifier hears Nova too, and may do so before the inspector does.
    _P.NOTIFIED_SERVER_ERROR: Step(
        _P.SET_SERVER_ERROR, 'nova', Lane.SERVERS, may_be_overtaken=True
    ),
}


def causes(chain: Chain, point: Point) -> Iterator[Point]:
    """The nearest first."""
    while point in chain:
        point = chain[point].cause
        yield point
