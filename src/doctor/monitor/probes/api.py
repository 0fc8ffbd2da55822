"""Which monitors probe, and which hosts answer them, for operators."""

from datetime import datetime

import pydantic
import sqlalchemy as sa

from doctor.core import clock
from doctor.core.database import Database
from doctor.core.http.auth import Caller, Keystone
from doctor.core.http.routes import Route
from doctor.inventory import queries as inventory
from doctor.monitor import policy
from doctor.monitor.queries import VIEW_LIFETIME
from doctor.monitor.tables import probe_views

_SHOWN_FOR = 24 * 3600  # as long as a replica that has gone silent


class ProbeView(pydantic.BaseModel):
    witness: str = pydantic.Field(description='the sender of its reports')
    running: bool
    seen_at: datetime
    answering: int = pydantic.Field(description='how many hosts')
    not_answering: list[str] = pydantic.Field(
        description='the other hosts, whether silent or not probed'
    )


class ProbeList(pydantic.BaseModel):
    probes: list[ProbeView]


def routes(db: Database, keystone: Keystone) -> list[Route]:
    def list_probes(caller: Caller) -> ProbeList:
        """List the monitors that have probed hosts in the last day."""
        caller.require(policy.READ_PROBES)
        with db.read() as connection:
            return ProbeList(probes=_views(connection))

    return [Route('GET', '/v1/probes', list_probes, keystone.identify)]


def _views(connection: sa.Connection) -> list[ProbeView]:
    is_recent = probe_views.c.at > clock.after(-_SHOWN_FOR)
    query = sa.select(probe_views).where(is_recent).order_by('witness')
    if not (rows := connection.execute(query).all()):
        return []
    hosts = {host.name for host in inventory.hosts(connection)}
    return [
        ProbeView(
            witness=row.witness,
            running=row.at > clock.after(-VIEW_LIFETIME),
            seen_at=row.at,
            answering=len(hosts.intersection(row.answering)),
            not_answering=sorted(hosts.difference(row.answering)),
        )
        for row in rows
    ]
