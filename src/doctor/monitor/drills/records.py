"""A drill's report, and the clearing away of what drills leave."""

import json
from datetime import datetime, timedelta

import sqlalchemy as sa

from doctor import drills
from doctor.core import clock
from doctor.core.bus import messages
from doctor.core.database import Database, Transaction
from doctor.core.loop import Loop
from doctor.core.purging import Purge
from doctor.messages import Drill, DrillInspected, DrillReported
from doctor.monitor.reports import Fences
from doctor.monitor.tables import reports
from doctor.monitor.verdicts import Outcome

TYPE = 'doctor.drill'
_SENDER = 'drill:'  # no monitor's name has a colon
# Seconds in which the sender of an expired drill can ask where it stuck.
GRACE = 5

# No release ever judges a report with this outcome again.
_IS_DRILL = (reports.c.outcome == Outcome.NO_FAULT.value) & (
    reports.c.sender.startswith(_SENDER)
)


def _is_old(before: datetime) -> sa.ColumnElement[bool]:
    """Any that an outage lets past the hour goes with the other reports."""
    since = before - timedelta(hours=1)
    return _IS_DRILL & reports.c.received_at.between(since, before)


REPORTS = Purge("drills' reports", reports.c.id, _is_old)


def store(tx: Transaction, drill: Drill, sender: str) -> None:
    details = {'hostname': drill.host, 'status': 'drill', 'url': drill.url}
    row = {
        'id': drill.id,
        'received_at': drill.received_at,
        'sender': f'{_SENDER}{sender}'[:255],
        'sender_fences': Fences.NEVER.value,
        'sender_hosts': [],
        'type': TYPE,
        'hostname': drill.host,
        'host': drill.host,
        'outcome': Outcome.NO_FAULT.value,
        'detail': 'a drill; nothing has failed',
        'event': json.dumps({'type': TYPE, 'details': details}),
        'parsed': {'type': TYPE, 'status': 'info'},
    }
    tx.insert(reports, [row])


def count_since(connection: sa.Connection, since: datetime) -> int:
    recent = _IS_DRILL & (reports.c.received_at > since)
    query = sa.select(sa.func.count()).where(recent)
    return connection.execute(query).scalar_one()


def purgers(db: Database) -> list[Loop]:
    return [
        REPORTS.loop(db, drills.KEPT_FOR, interval=60),
        Loop('withdrawing drills', lambda: _withdraw_expired(db), GRACE),
    ]


def _withdraw_expired(db: Database) -> None:
    """A service that is stopped, or too old for drills, never takes them."""
    with db.read() as connection:
        found: list[tuple[str, DrillReported | DrillInspected]] = [
            *drills.waiting(connection, DrillReported).items(),
            *drills.waiting(connection, DrillInspected).items(),
        ]
    before = clock.after(-GRACE)
    if ids := [id for id, each in found if each.drill.expires_at < before]:
        expired = messages.delete().where(messages.c.id.in_(ids))
        db.write(lambda tx: tx.changes(expired))
