"""Who says what of a subject, when words come late or twice. No I/O."""

from collections.abc import Mapping
from datetime import datetime
from typing import NamedTuple

from doctor.inspector.faults import proof
from doctor.inventory.subjects import Status
from doctor.messages import Reported

_CHECK_LENGTH = 64  # as stored; a check is a digest, so its start will do


class Voice(NamedTuple):
    """A monitor can have several checks of one subject, and is one witness."""

    witness: str
    check: str = ''


class Testimony(NamedTuple):
    """When one voice last gave each status."""

    down_at: datetime | None = None
    up_at: datetime | None = None
    suspected_at: datetime | None = None

    def with_report(self, report: Reported) -> 'Testimony':
        at = proof.latest(self.said(report.status), report.received_at)
        return self._replace(**{f'{report.status}_at': at})

    def said(self, status: Status) -> datetime | None:
        at: datetime | None = getattr(self, f'{status}_at')
        return at

    @property
    def status(self) -> Status:
        last = proof.latest(*self)
        if last == self.up_at:
            return 'up'
        return 'down' if last == self.down_at else 'suspected'

    def status_since(self, moment: datetime) -> Status:
        """What was said before a fault opened is no part of it."""
        last = proof.latest(*self)
        return self.status if last and last >= moment else 'up'


Everyone = Mapping[Voice, Testimony]


def voices_of(report: Reported) -> list[Voice]:
    """Each port of a list can come back by itself."""
    of_ports = [
        f'{port}#{report.check}'[:_CHECK_LENGTH]
        for port in report.subject.ports
    ]
    checks = dict.fromkeys(of_ports or [report.check])
    return [Voice(report.witness, check) for check in checks]
