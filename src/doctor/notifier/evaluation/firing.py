"""Whether an event fires an alarm, or ends its firing. No I/O.

An alarm remembers one firing for each resource. Nova and Doctor both speak of
a failed server, each in its own time, and the owner must hear of it once. So
it is with Neutron and a port.
"""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple

from doctor.notifier.events.event import Event, FaultEvent, NoticeEvent, Sign
from doctor.notifier.events.ports import PORT_FAILED, PortEvent

TROUBLE = (Sign.SUSPECTED, Sign.FAILED, Sign.HALTED, Sign.BLOCKED)
_GOOD_NEWS = (Sign.WELL, Sign.GONE)
_RESTATING = (
    'compute.instance.update',
    'compute.instance.exists',
    PORT_FAILED,
)


@dataclass(frozen=True)
class Firing:
    """Who told of it, and whether it is over.

    fault_id  fault_opened_at  told by                   ended by
    unset     unset            the cloud, in no fault    the cloud
    set       unset            Nova, during a fault      either
    set       set              Doctor                    Doctor
    """

    sign: Sign
    at: datetime
    fault_id: str | None = None
    fault_opened_at: datetime | None = None
    # An ended firing is kept for a while, to recognise late news by.
    ended_at: datetime | None = None

    @classmethod
    def of(cls, event: Event) -> 'Firing':
        own = isinstance(event, FaultEvent) and event.fault_opened_at
        return cls(event.sign, event.at, event.fault_id, own or None)

    @property
    def is_trouble(self) -> bool:
        return self.sign in TROUBLE and not self.ended_at


class Reaction(NamedTuple):
    fires: bool
    ends: bool  # the `ok_actions` run
    firing: Firing | None  # to be remembered from now on


def react(
    event: Event, matches: bool, repeat: bool, last: Firing | None
) -> Reaction:
    if isinstance(event, PortEvent):
        return _to_port(event, matches, last)
    if isinstance(event, FaultEvent):
        return _to_doctor(event, matches, last)
    if isinstance(event, NoticeEvent):
        return _to_notice(event, matches, last)
    return _to_cloud(event, matches, repeat, last)


def _to_notice(event: Event, matches: bool, last: Firing | None) -> Reaction:
    """It always fires, but neither ends nor replaces another's trouble."""
    if last and last.is_trouble:
        if last.sign is Sign.BLOCKED and event.sign in _GOOD_NEWS:
            return Reaction(matches, True, replace(last, ended_at=event.at))
        return Reaction(matches, False, last)
    begins = matches and event.sign is Sign.BLOCKED
    return Reaction(matches, False, Firing.of(event) if begins else last)


def _to_port(event: PortEvent, matches: bool, last: Firing | None) -> Reaction:
    """A port fails once, however many faults cut it off."""
    is_down = last and last.is_trouble and last.sign is Sign.FAILED
    if not (last and last.fault_id and is_down):
        return _to_doctor(event, matches, last)
    if _is_overtaken(event, last):
        return Reaction(False, False, last)
    if event.is_onset:
        return Reaction(False, False, Firing.of(event))
    if event.stays_down:  # so it is for Neutron to end
        return Reaction(matches, False, Firing(last.sign, last.at))
    return _to_doctor(event, matches, last)


def _to_doctor(
    event: FaultEvent, matches: bool, last: Firing | None
) -> Reaction:
    if last and _is_overtaken(event, last):
        # Every failure is told, but stale good news would mislead.
        return Reaction(matches and event.is_onset, False, last)
    if event.sign is Sign.WELL:
        if last and last.is_trouble and last.fault_id:
            return Reaction(matches, True, replace(last, ended_at=event.at))
        return Reaction(matches, False, last)
    if not matches:
        return Reaction(False, False, last)
    if last and event.is_onset and _nova_told_first(event, last):
        ours = replace(Firing.of(event), ended_at=last.ended_at)
        return Reaction(False, False, ours)
    return Reaction(True, False, Firing.of(event))


def _is_overtaken(event: FaultEvent, last: Firing) -> bool:
    if last.fault_opened_at is None or last.ended_at:
        return False
    if last.fault_id == event.fault_id:
        return event.at < last.at
    return event.fault_opened_at < last.fault_opened_at


def _nova_told_first(event: FaultEvent, last: Firing) -> bool:
    by_nova = last.fault_id == event.fault_id and not last.fault_opened_at
    return by_nova and (last.ended_at is None or event.at <= last.ended_at)


def _to_cloud(
    event: Event, matches: bool, repeat: bool, last: Firing | None
) -> Reaction:
    if last is None:
        return Reaction(matches, False, Firing.of(event) if matches else None)
    fires = matches and not _is_echo(event, last)
    fires = fires and (repeat or _is_armed(event, last))
    if last.is_trouble and last.sign is Sign.BLOCKED:
        return Reaction(matches, False, last)  # only a notice ends it
    if last.is_trouble and last.fault_opened_at:
        # Nova shows the servers of a dead host as active, so its word is not
        # enough to end Doctor's.
        return Reaction(fires, False, last)
    if last.is_trouble and event.sign not in TROUBLE:
        if event.sign in _GOOD_NEWS and event.at > last.at:
            return Reaction(fires, True, replace(last, ended_at=event.at))
        return Reaction(fires, False, last)
    if fires and event.at > (last.ended_at or last.at):
        return Reaction(True, False, Firing.of(event))
    if event.sign is Sign.GONE and not last.ended_at:
        last = replace(last, ended_at=event.at)
    return Reaction(fires, False, last)


def _is_echo(event: Event, last: Firing) -> bool:
    """Every save of a failed server or port repeats the failure."""
    restates = event.sign is Sign.FAILED and event.type in _RESTATING
    if not restates or last.fault_id is None or last.sign is Sign.SUSPECTED:
        return False
    over, is_onset = last.ended_at, event.is_onset
    if event.type == PORT_FAILED:  # Neutron does not say what it was before
        is_onset = event.fault_id != last.fault_id
    return not (over and event.at > over and is_onset)


def _is_armed(event: Event, last: Firing) -> bool:
    if last.ended_at:
        return event.at > last.ended_at
    is_new = event.is_onset or last.sign is not Sign.FAILED
    return event.sign is Sign.FAILED and is_new and event.at > last.at
