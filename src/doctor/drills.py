"""What the services share about drills."""

from typing import TypeVar, cast

import sqlalchemy as sa

from doctor.core.bus import messages
from doctor.messages import DrillInspected, DrillReported

# Seconds for which a drill's report and its delivery can still be read.
KEPT_FOR = 600

M = TypeVar('M', bound=DrillReported | DrillInspected)


def waiting(connection: sa.Connection, kind: type[M]) -> dict[str, M]:
    """The drills that a service has yet to take, by their messages' ids."""
    query = sa.select(messages.c.id, messages.c.body).where(
        messages.c.consumer.in_(kind.consumers),
        messages.c.claimed_at.is_(None),
        messages.c.type == kind.type,
    )
    return {
        id: cast(M, kind.model_validate_json(body))
        for id, body in connection.execute(query)
    }
