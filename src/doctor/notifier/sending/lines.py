"""Stored deliveries wait in lines: one for each alarm, resource and receiver.

Only the first in a line is due, so a retry is never overtaken. Whoever adds to
a line must hold its alarm's row.
"""

from collections.abc import Collection, Sequence
from dataclasses import fields, replace
from typing import Any

import sqlalchemy as sa

from doctor.core import clock
from doctor.core.database import Transaction, in_chunks
from doctor.notifier.sending.delivery import Delivery
from doctor.notifier.tables import DeliveryState, deliveries

DELIVERY = [deliveries.c[field.name] for field in fields(Delivery)]
PENDING = deliveries.c.state == DeliveryState.PENDING
ALL_PENDING = sa.select(deliveries.c.id).where(PENDING)
WAITING = PENDING & deliveries.c.due_at.is_(None)

_LAST_POSITIONS = (
    sa.select(deliveries.c.line, sa.func.max(deliveries.c.position))
    .where(deliveries.c.line.in_(sa.bindparam('lines', expanding=True)))
    .group_by(deliveries.c.line)
)
_ahead = deliveries.alias()
_FIRST_IN_LINE = sa.select(deliveries.c.id).where(
    WAITING,
    ~sa.exists().where(
        _ahead.c.line == deliveries.c.line,
        _ahead.c.position < deliveries.c.position,
    ),
)


def any_pending(alarm_id: sa.ColumnElement[str]) -> sa.Exists:
    return sa.exists().where(PENDING, deliveries.c.alarm_id == alarm_id)


def add(
    tx: Transaction,
    rounds: Sequence[Sequence[Delivery]],
    holder: str | None = None,
    idle_alarms: Collection[str] = (),
) -> list[Delivery]:
    """Store deliveries, each round behind the last. Return those now due."""
    placed = _places(tx, rounds, holder, idle_alarms)
    tx.insert(deliveries, [vars(d) | place for d, place in placed])
    return [delivery for delivery, place in placed if place['due_at']]


def add_again(tx: Transaction, delivery: Delivery) -> None:
    ((_, place),) = _places(tx, [[delivery]], None, ())
    update = deliveries.update().filter_by(id=delivery.id)
    tx.execute(update.values(vars(delivery) | place | {'finished_at': None}))


def redirect(tx: Transaction, which: sa.ColumnElement[bool], url: str) -> None:
    """Send pending deliveries to another URL, in the order that they have."""
    now = clock.now()
    query = sa.select(*DELIVERY).where(PENDING, which)
    for row in tx.execute(query).all():
        moved = replace(Delivery(*row), url=url)
        update = deliveries.update().where(PENDING).filter_by(id=moved.id)
        tx.changes(
            update,
            url=url,
            line=moved.line,
            queued_at=now,
            holder=None,
            due_at=None,
        )


def first_in_line(
    connection: sa.Connection, lines: Collection[str] | None = None
) -> list[str]:
    """The deliveries that still wait although nothing is ahead of them."""
    if lines is None:
        return list(connection.scalars(_FIRST_IN_LINE))
    return [
        id
        for some in in_chunks(sorted(lines))
        for id in connection.scalars(
            _FIRST_IN_LINE.where(deliveries.c.line.in_(some))
        )
    ]


def make_due(tx: Transaction, ids: Sequence[str]) -> None:
    for some in in_chunks(ids):
        chosen = deliveries.update().where(WAITING, deliveries.c.id.in_(some))
        tx.execute(chosen.values(due_at=clock.now()))


def end(
    tx: Transaction,
    which: sa.ColumnElement[bool],
    state: DeliveryState,
    why: str,
) -> int:
    """Take pending deliveries out of their lines, unsent, and count them."""
    now = clock.now()
    return tx.execute(
        deliveries.update()
        .where(PENDING, which)
        .values(
            state=state,
            last_error=why,
            line=None,
            holder=None,
            due_at=now,
            finished_at=now,
        )
    ).rowcount


def _places(
    tx: Transaction,
    rounds: Sequence[Sequence[Delivery]],
    holder: str | None,
    idle_alarms: Collection[str],
) -> list[tuple[Delivery, dict[str, Any]]]:
    lined = [[(d, d.line) for d in batch] for batch in rounds]
    last: dict[str, int] = {}
    unknown = {
        line for r in lined for d, line in r if d.alarm_id not in idle_alarms
    }
    for some in in_chunks(list(unknown)):
        last.update(tx.execute(_LAST_POSITIONS, {'lines': some}).all())
    placed = []
    for batch in lined:
        positions = {line: last.get(line, 0) + 1 for _, line in batch}
        for delivery, line in batch:
            due = line not in last
            place = {
                'state': DeliveryState.PENDING,
                'line': line,
                'position': positions[line],
                'due_at': delivery.queued_at if due else None,
                'holder': holder if due else None,
            }
            placed.append((delivery, place))
        last |= positions
    return placed
