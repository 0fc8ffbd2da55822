"""Who says that a host is down, counting only those who are independent."""

from collections.abc import Iterator
from datetime import datetime

import sqlalchemy as sa

from doctor.inspector.faults import folding, testimony
from doctor.inspector.faults.fault import Fault
from doctor.messages import PROBE

# All replicas probe in one way, so they can all be wrong in one way.
_PROBES = "Doctor's probes"


def of(connection: sa.Connection, fault: Fault) -> dict[str, datetime]:
    """When each last said so."""
    latest: dict[str, datetime] = {}
    for witness, at in _saying_down(connection, fault):
        name = _PROBES if witness.startswith(PROBE) else witness
        latest[name] = max(at, latest.get(name, at))
    return latest


def _saying_down(
    connection: sa.Connection, fault: Fault
) -> Iterator[tuple[str, datetime]]:
    for voice, said in testimony.about(connection, fault.key).items():
        if not said.down_at or said.status_since(fault.opened_at) != 'down':
            continue
        if not folding.is_a_domain(voice.witness):
            yield voice.witness, said.down_at
        elif domain := folding.fault_of(connection, voice.witness):
            # It only repeats those who reported the domain.
            yield from _saying_down(connection, domain)
