"""Writing what is known of the BMCs."""

from typing import Any

import sqlalchemy as sa

from doctor.core import clock
from doctor.core.database import Transaction
from doctor.drivers.bmc import BmcError, Power, Reading
from doctor.inspector.bmcs.registry import Assignment, Entry
from doctor.inspector.bmcs.tables import bmcs

_UNREAD = {
    'checked_at': None,
    'error': None,
    'power': Power.UNKNOWN,
    'seen_serial': None,
}


def follow(tx: Transaction, assignment: Assignment) -> None:
    """Bring the rows in line with the sections. Enrolments outlive edits."""
    wanted = {h: _configured(e) for h, e in assignment.entries.items()}
    for host, (entry, why) in assignment.unclear.items():
        wanted[host] = _named(entry) | {'target': None, 'unclear': why}
    # Nova may only have left the host out for a while.
    waiting = {entry.name for entry in assignment.strays}
    for row in tx.execute(sa.select(bmcs)).all():
        values = wanted.pop(row.host, None)
        if values is None:
            if row.name not in waiting:
                tx.execute(bmcs.delete().filter_by(host=row.host))
        elif not values.items() <= row._asdict().items():
            moved = values['target'] != row.target
            update(tx, row.host, **values, **(_UNREAD if moved else {}))
    new = _UNREAD | {
        'enrolled_serial': None,
        'enrolled_at': None,
        'enrolled_by': None,
        'serial_is_configured': False,
        'asked': 0,
        'answered': 0,
    }
    tx.insert(bmcs, [new | v | {'host': host} for host, v in wanted.items()])


def save_check(
    tx: Transaction, host: str, outcome: Reading | BmcError, asked: int
) -> bool:
    """True if that enrolled the serial number, as the first one read."""
    update(tx, host, checked_at=clock.now(), answered=asked)
    if isinstance(outcome, BmcError):
        update(tx, host, error=str(outcome), power=Power.UNKNOWN)
        return False
    power, serial = outcome
    update(tx, host, error=None, power=power, seen_serial=serial)
    unenrolled = bmcs.update().filter_by(host=host, enrolled_serial=None)
    return bool(serial) and tx.changes(
        unenrolled.values(enrolled_serial=serial, enrolled_at=clock.now())
    )


def update(tx: Transaction, host: str, **values: Any) -> bool:
    return tx.changes(bmcs.update().filter_by(host=host).values(values))


def _named(entry: Entry) -> dict[str, Any]:
    return {'name': entry.name, 'driver': entry.bmc.settings.driver}


def _configured(entry: Entry) -> dict[str, Any]:
    stated = {
        'enrolled_serial': entry.serial,
        'enrolled_at': None,
        'enrolled_by': None,
    }
    return {
        **_named(entry),
        **(stated if entry.serial else {}),
        'target': entry.target,
        'unclear': None,
        'serial_is_configured': bool(entry.serial),
    }
