"""Storing the findings that are news, apart from the probing thread."""

import json
import logging
import math
import time
from datetime import timedelta

import sqlalchemy as sa

from doctor.core import clock
from doctor.core.database import Database
from doctor.core.loop import Loop
from doctor.messages import HOST_DOWN
from doctor.monitor.intake import Intake
from doctor.monitor.probes.findings import UP, About, Finding, Findings
from doctor.monitor.reports import Report, Sender
from doctor.monitor.tables import reports

LOG = logging.getLogger(__name__)

_REPEAT_EVERY = 60  # a fault that is not repeated expires
_RETRY_EVERY = 0.5
_MEMORY = timedelta(days=7)
_BATCH = 100


class Reporter:
    """Only the latest findings count: none queue while the database is out."""

    def __init__(
        self,
        db: Database,
        intake: Intake,
        name: str,
        repeat_every: float = _REPEAT_EVERY,
    ) -> None:
        self._db = db
        self._intake = intake
        self._sender = Sender(name)
        self._repeat_every = repeat_every
        self._findings: Findings = {}
        self._said: Findings = {}  # or perhaps said
        self._repeat_at: dict[About, float] = {}  # of what was surely said
        self._loop = Loop('reporting probes', self._report, _RETRY_EVERY)

    def start(self) -> None:
        self._loop.start()

    def stop(self) -> None:
        self._loop.stop()

    def recall(self) -> Findings:
        """Read this sender's last words, before anything is offered."""
        last = sa.func.max(reports.c.received_at)
        query = (
            sa.select(reports.c.event)
            .where(reports.c.sender == self._sender.name)
            .where(reports.c.received_at > clock.now() - _MEMORY)
            .group_by(reports.c.event)
            .order_by(last)
        )
        with self._db.read() as connection:
            words = dict(map(_read, connection.scalars(query)))
        self._said = {a: f for a, f in words.items() if f.status != 'up'}
        return dict(self._said)

    def offer(self, findings: Findings) -> None:
        changed, self._findings = findings != self._findings, findings
        if changed:
            self._loop.wake()

    def _report(self) -> float | None:
        now = time.monotonic()
        due = [
            (about, finding)
            for about, finding in self._findings.items()
            if self._is_due(about, finding, now)
        ]
        if not due:
            return None
        batch = dict(due[:_BATCH])
        for about, finding in batch.items():
            # A commit that seems to fail may have happened.
            self._repeat_at.pop(about, None)
            if finding.status != 'up':
                self._note(about, finding)
        news = [_write(*entry) for entry in batch.items()]
        self._intake.store(self._sender, news, clock.now())
        for about, finding in batch.items():
            self._note(about, finding)
            self._repeat_at[about] = now + self._repeat_every
        return 0

    def _is_due(self, about: About, finding: Finding, now: float) -> bool:
        if not finding.repeats(self._said.get(about, UP)):
            return True
        repeat_at = self._repeat_at.get(about, -math.inf)
        return finding.status != 'up' and now >= repeat_at

    def _note(self, about: About, finding: Finding) -> None:
        if not finding.repeats(self._said.get(about, UP)):
            subject = about.host or f'The probing of {about.network}'
            LOG.info('%s is %s: %s', subject, finding.status, finding.remark)
        self._said[about] = finding


def _write(about: About, finding: Finding) -> Report:
    type = HOST_DOWN if about.host else 'monitor.blind'
    # Without times or counts, so that `recall` finds few that differ.
    details = (
        {'hostname': about.host, 'silent_on': finding.silent_on}
        if about.host
        else {'component': about.network}
    )
    event = {'type': type, 'details': {**details, 'status': finding.status}}
    return Report(
        type=type,
        hostname=about.host or None,
        component=about.network,
        status=finding.status,
        remark=finding.remark,
        event=json.dumps(event),
    )


def _read(event: str) -> tuple[About, Finding]:
    details = json.loads(event)['details']
    about = About(details.get('hostname', ''), details.get('component', ''))
    silent_on = tuple(details.get('silent_on', ()))
    return about, Finding(details['status'], silent_on)
