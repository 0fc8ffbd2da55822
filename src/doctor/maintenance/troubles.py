"""Asking the inspector what is wrong with the cloud."""

import sqlalchemy as sa

from doctor.inspector import queries
from doctor.inventory.subjects import Scope
from doctor.maintenance.session import Trouble


def read(connection: sa.Connection) -> list[Trouble]:
    """The crash of one server is no reason to stop maintaining hosts."""
    scopes = Scope.HOST, Scope.LINK, Scope.DOMAIN
    return [
        Trouble(
            id=fault.id,
            subject=str(fault.subject),
            host=fault.host,
            is_outage=fault.rule.is_outage,
            is_real=fault.established,
            is_silenced=fault.state == 'silenced',
        )
        for fault in queries.open_faults(connection, *scopes)
        if fault.fails
    ]
