"""What each monitor last said of each subject, in a fault or between two."""

from collections.abc import Mapping
from datetime import datetime

import sqlalchemy as sa

from doctor.core.database import LostRaceError, Transaction
from doctor.inspector.faults.voices import Testimony, Voice, voices_of
from doctor.inspector.tables import faults, testimony
from doctor.messages import Reported

_TIMES = [testimony.c[field] for field in Testimony._fields]
_ABOUT = sa.select(testimony.c.witness, testimony.c.check, *_TIMES).where(
    testimony.c.key == sa.bindparam('about')
)
_REVISE = testimony.update().where(
    testimony.c.key == sa.bindparam('about'),
    testimony.c.witness == sa.bindparam('by'),
    testimony.c.check == sa.bindparam('on'),
    *(c.is_not_distinct_from(sa.bindparam(f'was_{c.name}')) for c in _TIMES),
)


def about(connection: sa.Connection, key: str) -> dict[Voice, Testimony]:
    rows = connection.execute(_ABOUT, {'about': key})
    return {Voice(by, on): Testimony(*times) for by, on, *times in rows}


def keys_held_by(
    connection: sa.Connection, witness: str, since: datetime
) -> list[str]:
    """Those of which the witness has spoken `since`, and not to say `up`."""
    query = sa.select(testimony.c.key, *_TIMES).filter_by(witness=witness)
    return [
        key
        for key, *times in connection.execute(query)
        if Testimony(*times).status_since(since) != 'up'
    ]


def add(
    tx: Transaction,
    key: str,
    report: Reported,
    before: Mapping[Voice, Testimony],
) -> None:
    new = []
    for voice in voices_of(report):
        own = before.get(voice)
        word = (own or Testimony()).with_report(report)._asdict()
        if own is None:
            new.append({'key': key} | voice._asdict() | word)
        elif not tx.changes(
            _REVISE,
            about=key,
            by=voice.witness,
            on=voice.check,
            **{f'was_{name}': at for name, at in own._asdict().items()},
            **word,
        ):
            raise LostRaceError  # with no fault to lock, two can have read it
    tx.insert(testimony, new)


def forget(tx: Transaction, before: datetime) -> None:
    """A host's is kept: it tells a repeated proof from a fresh one."""
    in_use = sa.select(faults.c.open_key).where(faults.c.open_key.is_not(None))
    tx.execute(
        testimony.delete().where(
            testimony.c.key.contains(':'),
            testimony.c.key.not_in(in_use),
            *(column.is_(None) | (column < before) for column in _TIMES),
        )
    )
