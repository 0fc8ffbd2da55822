"""Evacuations as stored. They are written with their fault locked."""

from collections.abc import Collection

import sqlalchemy as sa

from doctor.core.database import Transaction, in_chunks
from doctor.inspector.evacuation.record import UNSETTLED, Evacuation, Stage
from doctor.inspector.evacuation.tables import evacuations

ALL_UNSETTLED = sa.select(evacuations).where(
    evacuations.c.stage.in_(UNSETTLED)
)


def unsettled(connection: sa.Connection) -> list[Evacuation]:
    return [
        Evacuation(**r._asdict()) for r in connection.execute(ALL_UNSETTLED)
    ]


def of(connection: sa.Connection, fault_id: str) -> dict[str, Evacuation]:
    query = sa.select(evacuations).filter_by(fault_id=fault_id)
    rows = connection.execute(query)
    return {row.server_id: Evacuation(**row._asdict()) for row in rows}


def stages(connection: sa.Connection, fault_id: str) -> set[Stage]:
    query = sa.select(evacuations.c.stage).filter_by(fault_id=fault_id)
    return set(connection.scalars(query.distinct()))


def put(tx: Transaction, fault_id: str, new: Collection[Evacuation]) -> None:
    own = evacuations.delete().filter_by(fault_id=fault_id)
    for ids in in_chunks([each.server_id for each in new]):
        tx.execute(own.where(evacuations.c.server_id.in_(ids)))
    tx.insert(evacuations, [vars(each) for each in new])


def swap(tx: Transaction, old: Evacuation, new: Evacuation) -> bool:
    unchanged = evacuations.update().filter_by(
        fault_id=old.fault_id,
        server_id=old.server_id,
        stage=old.stage,
        since=old.since,
    )
    return tx.changes(unchanged.values(vars(new)))
