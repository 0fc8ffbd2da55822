"""A silence, and finding the one that covers a fault."""

import fnmatch
from datetime import UTC, datetime

import pydantic
import sqlalchemy as sa

from doctor.inspector.faults.fault import Fault
from doctor.inspector.tables import silences
from doctor.inventory import domains

# The expiry of a suspension, which only its maintenance session knows.
OPEN_ENDED = datetime(9999, 1, 1, tzinfo=UTC)

_IN_FORCE = sa.select(silences).where(
    silences.c.expires_at > sa.bindparam('now')
)


class Silence(pydantic.BaseModel, from_attributes=True):
    id: str
    owner: str
    reason: str
    host: str | None
    domain: str | None
    type: str | None
    created_at: datetime
    expires_at: datetime
    ended_by: str | None

    def __str__(self) -> str:
        until = f'{self.expires_at:%F %T} UTC'
        if self.expires_at == OPEN_ENDED:
            until = 'the host is back'
        return f'by {self.owner} until {until}: {self.reason} ({self.id})'


def covering(
    connection: sa.Connection, fault: Fault, now: datetime
) -> Silence | None:
    for row in connection.execute(_IN_FORCE, {'now': now}).all():
        if (
            row.host in (None, fault.host)
            and fnmatch.fnmatchcase(fault.type, row.type or '*')
            and (
                row.domain in (None, fault.subject.domain)
                or fault.host in domains.hosts_of(connection, row.domain)
            )
        ):
            return Silence.model_validate(row)
    return None
