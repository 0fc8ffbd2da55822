import sqlalchemy as sa

from doctor.inspector.links.views import AffectedPort


def ports_of(connection: sa.Connection, fault_id: str) -> list[AffectedPort]:
    return []
