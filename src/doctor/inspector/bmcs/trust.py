"""Whether a BMC is the host's own. No I/O."""

from dataclasses import dataclass
from datetime import datetime

from doctor.drivers.bmc import Power, Reading, identify
from doctor.inspector.bmcs.options import PREFIX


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

    @property
    def section(self) -> str:
        return f'[{PREFIX}{self.name or self.host}]'

    @property
    def problem(self) -> str | None:
        """Why the host could not be fenced, as of the last check."""
        if unfit := _unfit(self):
            return unfit
        if self.checked_at is None:
            return 'the BMC has not been read yet; doctor-inspector does that'
        if self.error:
            return f'the BMC in {self.section} cannot be read: {self.error}'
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
    given = f'the serial number {serial}' if serial else 'no serial number'
    return (
        f'the BMC gives {given}, but {enrolled} is enrolled; correct address '
        f'in {status.section} or, if the board was replaced, {accept}'
    )
