"""Whether a BMC is the host's own. No I/O."""

import collections
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from doctor.drivers.bmc import Power, Reading, identify
from doctor.inspector.bmcs.options import PREFIX

UNCHECKED = 'no doctor-inspector that knows the BMCs is running'


@dataclass(frozen=True)
class BmcStatus:
    host: str
    driver: str
    enrolled_serial: str | None = None
    seen_serial: str | None = None  # in the last answer
    power: Power = Power.UNKNOWN  # at the last check
    checked_at: datetime | None = None
    error: str | None = None  # why the last check got no answer
    name: str = ''  # HOST of its section, if that differs
    serial_is_configured: bool = False
    unclear: str | None = None
    twin: str | None = None  # another host with this BMC or serial number
    disproved_at: datetime | None = None
    enrolled_at: datetime | None = None
    enrolled_by: str | None = None

    @property
    def section(self) -> str:
        return f'[{PREFIX}{self.name or self.host}]'

    @property
    def problem(self) -> str | None:
        """Why the host could not be fenced, as of the last check."""
        if unfit := _unfit(self):
            return unfit
        if unread := _unread(self):
            return unread
        if other := _other_machine(self, self.seen_serial):
            return other
        if self.power is Power.UNKNOWN:
            return (
                'the BMC says neither on nor off; if that lasts, restart the '
                'BMC'
            )
        return None


def mismatch(status: BmcStatus | None, reading: Reading) -> str | None:
    """Why the machine that gave `reading` may not be the host."""
    if status is None:
        return 'the BMC is not enrolled yet; doctor-inspector does that'
    return _unfit(status) or _other_machine(status, identify(reading.serial))


def twins(values: Iterable[tuple[str, str | None]]) -> dict[str, str]:
    """Of (host, value) pairs: for each host, another with the same value."""
    sharing = collections.defaultdict(list)
    for host, value in values:
        if value:
            sharing[value].append(host)
    return {
        host: hosts[1] if host == hosts[0] else hosts[0]
        for hosts in sharing.values()
        if len(hosts) > 1
        for host in hosts
    }


def no_bmc(host: str) -> str:
    return f'it has no BMC; give doctor-inspector a section [{PREFIX}{host}]'


def why_not_enrol(status: BmcStatus, expected: str | None) -> str | None:
    """Why the last reading cannot be trusted from now on."""
    if why := status.unclear or _unread(status):
        return why
    seen = status.seen_serial
    if expected is not None and not (seen and seen == identify(expected)):
        return f'{_gives(seen)}, not {expected}'
    if status.serial_is_configured and seen != status.enrolled_serial:
        return _other_machine(status, seen)
    if status.disproved_at and status.power is not Power.ON:
        return (
            f'the BMC read off while {status.host} ran, and does not read on '
            f'now; correct address in {status.section}, or start the host'
        )
    return None


def _unread(status: BmcStatus) -> str | None:
    if status.checked_at is None:
        return 'the BMC has not been read yet; doctor-inspector does that'
    if status.error:
        return f'the BMC in {status.section} cannot be read: {status.error}'
    return None


def _gives(serial: str | None) -> str:
    given = f'the serial number {serial}' if serial else 'no serial number'
    return f'the BMC gives {given}'


def _unfit(status: BmcStatus) -> str | None:
    if status.unclear:
        return status.unclear
    if status.twin:
        return (
            f'{status.host} and {status.twin} have the same BMC or serial '
            'number; correct the section that is wrong, and run `doctor host '
            'enrol` for its host'
        )
    if status.disproved_at:
        return (
            f'the BMC read off at {status.disproved_at:%F %T} UTC while Nova '
            "had heartbeats, so it is another machine's; correct address in "
            f'{status.section}, and run `doctor host enrol {status.host}`'
        )
    return None


def _other_machine(status: BmcStatus, serial: str | None) -> str | None:
    enrolled = status.enrolled_serial
    if serial == enrolled:
        return None
    accept = f'run `doctor host enrol {status.host}`'
    if enrolled is None:
        return f'the serial number {serial} is not enrolled yet; {accept}'
    if status.serial_is_configured:
        accept = 'change serial there'
    return (
        f'{_gives(serial)}, but {enrolled} is enrolled; correct address '
        f'in {status.section} or, if the board was replaced, {accept}'
    )
