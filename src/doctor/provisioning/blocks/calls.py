"""What one caller's call does to an entry. No I/O."""

import ipaddress
from typing import Literal

from doctor.provisioning.blocks.entry import Act, Entry, Outcome, State
from doctor.provisioning.blocks.forms import Action, Addition, Report
from doctor.provisioning.blocks.ports.hold import Hold
from doctor.provisioning.blocks.ports.rules import L2

_STATES: dict[Action, Literal[State.DONE, State.FAILED, State.REMOVED]] = {
    'complete': State.DONE,
    'fail': State.FAILED,
    'remove': State.REMOVED,
}


def add(
    entry: Entry,
    call: Addition,
    act: Act,
    default_timeout: float,
    callers_project: str | None,
) -> Outcome:
    is_new = entry.status is None
    timeout = default_timeout if call.timeout is None else call.timeout
    outcome = entry.add(call.entity, act, timeout, call.generation)
    if is_new:
        entry.project_id = call.project_id or callers_project
    return outcome


def report(entry: Entry, action: Action, call: Report, act: Act) -> Outcome:
    hold = entry.hold
    if entry.status and hold and not hold.over and _is_outdated(call, hold):
        return Outcome.STALE
    return entry.report(call.entity, _STATES[action], act, call.generation)


def unplug(entry: Entry, host: str, act: Act, timeout: float) -> None:
    """A port that is still held must be plugged again."""
    hold = entry.hold
    if hold and entry.open_blocks and entry.is_held and hold.port.host == host:
        block = entry.block(L2)
        if block and block.state is State.DONE:
            entry.renew(L2, act, timeout)


def _is_outdated(call: Report, hold: Hold) -> bool:
    if call.host not in (None, hold.port.host):
        return True
    addresses = set(map(ipaddress.ip_address, hold.port.addresses))
    return call.addresses is not None and set(call.addresses) != addresses
