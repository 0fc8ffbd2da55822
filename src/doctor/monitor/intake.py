"""Storing reports, and passing those that mean something to the inspector."""

import functools
import hashlib
import logging
import uuid
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

import prometheus_client
import pydantic
import sqlalchemy as sa

from doctor.core import clock
from doctor.core.database import Transaction
from doctor.core.loop import Loop
from doctor.core.metrics import Stage, Stopwatch
from doctor.core.runtime import Runtime
from doctor.inventory import domains, queries
from doctor.messages import INSPECTOR, Reported
from doctor.monitor.reports import Fences, Report, Sender
from doctor.monitor.rules import Rules
from doctor.monitor.tables import reports
from doctor.monitor.verdicts import Cloud, Outcome, Verdict, judge

LOG = logging.getLogger(__name__)

# How long a report waits for its host to appear in the inventory.
_PATIENCE = timedelta(minutes=10)
# The stored map is only a moment behind Nova.
_SERVER_PATIENCE = timedelta(seconds=10)
_REMARK_LENGTH = 300

_REPORT = pydantic.TypeAdapter(Report)
_REPORTS = prometheus_client.Counter(
    'doctor_reports', 'Reports stored, by outcome.', ['outcome']
)


class Intake:
    def __init__(self, runtime: Runtime) -> None:
        self._db = runtime.db
        self._outbox = runtime.outbox
        self._hosts = queries.HostDirectory()
        self._rules = Rules(runtime.conf.rules.rule)
        self._reviewed_version: object = None
        self._stopwatch = Stopwatch(Stage.STORE)
        self._watcher = Loop('host names', self._follow_inventory, interval=1)

    def start(self) -> None:
        for outcome in Outcome:  # so that the first of a kind is an increase
            _REPORTS.labels(outcome)
        self._outbox.connect(INSPECTOR)
        self._watcher.start()

    def stop(self) -> None:
        self._watcher.stop()

    def store(
        self, sender: Sender, batch: Sequence[Report], arrival: datetime
    ) -> list[tuple[str, Verdict]]:
        """Commit a batch, and return each report's id and verdict."""
        stored = self._db.write(
            lambda tx: self._store(tx, sender, batch, arrival)
        )
        self._stopwatch.record(arrival)
        if ids := ' '.join(id for id, _ in stored):
            LOG.info('Stored from %s: report %s', sender.name, ids)
        for id, verdict in stored:
            _REPORTS.labels(verdict.outcome).inc()
            if verdict.outcome not in (Outcome.ACCEPTED, Outcome.NO_FAULT):
                LOG.warning(
                    'Report %s is not acted on: %s', id, verdict.detail
                )
        return stored

    def _store(
        self,
        tx: Transaction,
        sender: Sender,
        batch: Sequence[Report],
        arrival: datetime,
    ) -> list[tuple[str, Verdict]]:
        rows, news, stored = [], [], []
        cloud = self._cloud(tx.connection)
        for position, report in enumerate(batch):
            id, verdict = str(uuid.uuid4()), self._judge(report, sender, cloud)
            # Later items of a batch are later news.
            received_at = arrival + timedelta(microseconds=position)
            rows.append(
                _columns(verdict)
                | {
                    'id': id,
                    'received_at': received_at,
                    'sender': sender.name,
                    'sender_fences': sender.fences.value,
                    'sender_hosts': sender.hosts,
                    'type': report.type,
                    'hostname': report.hostname,
                    'event': report.event,
                    'parsed': _REPORT.dump_python(
                        report,
                        mode='json',
                        exclude={'event'},
                        exclude_defaults=True,
                    ),
                }
            )
            news += _news(id, received_at, sender, report, verdict)
            stored.append((id, verdict))
        self._outbox.send_ahead(tx, *news)
        tx.insert(reports, rows)
        return stored

    def _judge(self, report: Report, sender: Sender, cloud: Cloud) -> Verdict:
        return judge(report, sender, self._rules.find(report.type), cloud)

    def _cloud(self, connection: sa.Connection) -> Cloud:
        look_ups: Any = self._hosts.as_last_read, queries.host_of, domains.find
        return Cloud(
            *(
                functools.cache(functools.partial(look_up, connection))
                for look_up in look_ups
            )
        )

    def _follow_inventory(self) -> None:
        """Judge again the reports that came before their subject was known."""
        with self._db.read() as connection:
            version = self._hosts.refresh(connection)
            due = _within(_SERVER_PATIENCE, Outcome.UNKNOWN_SERVER)
            if version != self._reviewed_version:
                due |= _within(
                    _PATIENCE, Outcome.UNKNOWN_HOST, Outcome.FORBIDDEN_HOST
                )
            any_due = connection.scalar(sa.select(sa.exists().where(due)))
        if any_due:
            self._db.write(lambda tx: self._review(tx, due))
        self._reviewed_version = version

    def _review(self, tx: Transaction, due: sa.ColumnElement[bool]) -> None:
        recent = sa.select(reports).where(due).order_by(reports.c.received_at)
        cloud = self._cloud(tx.connection)
        for row in tx.execute(recent).all():
            fences = Fences(row.sender_fences)
            sender = Sender(row.sender, fences, row.sender_hosts)
            report = _REPORT.validate_python(row.parsed | {'event': row.event})
            verdict = self._judge(report, sender, cloud)
            update = reports.update().where(reports.c.id == row.id, due)
            if verdict.host and tx.changes(update.values(_columns(verdict))):
                news = _news(row.id, row.received_at, sender, report, verdict)
                self._outbox.send(tx, *news)


def _within(patience: timedelta, *outcomes: Outcome) -> sa.ColumnElement[bool]:
    recent = reports.c.received_at > clock.now() - patience
    return recent & reports.c.outcome.in_([each.value for each in outcomes])


def _news(
    id: str, at: datetime, sender: Sender, report: Report, verdict: Verdict
) -> list[Reported]:
    if verdict.meaning is None:
        return []
    return [
        Reported(
            report_id=id,
            witness=sender.name,
            received_at=at,
            fault_type=report.type,
            check=report.check and _digest(report.check),
            remark=report.remark.replace('\0', '')[:_REMARK_LENGTH],
            **verdict.meaning._asdict(),
        )
    ]


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _columns(verdict: Verdict) -> dict[str, Any]:
    return {
        'host': verdict.host,
        'outcome': verdict.outcome.value,
        'detail': verdict.detail.replace('\0', ''),
    }
