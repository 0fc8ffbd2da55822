"""Doctor's own services, for operators."""

from collections.abc import Collection

import pydantic

from doctor.core import heartbeats
from doctor.core.database import Database
from doctor.core.http.auth import ADMIN, Caller, Keystone, rule
from doctor.core.http.routes import Route

READ = rule(
    'doctor:services:get',
    ADMIN,
    "See whether Doctor's own services live, and where.",
    'GET /v1/services',
)

RULES = [READ]


class ServiceList(pydantic.BaseModel):
    services: list[heartbeats.Replica]


def routes(
    db: Database, keystone: Keystone, names: Collection[str]
) -> list[Route]:
    def list_services(caller: Caller) -> ServiceList:
        """List the replicas of Doctor's services, by their heartbeats."""
        caller.require(READ)
        with db.read() as connection:
            return ServiceList(services=heartbeats.replicas(connection, names))

    return [Route('GET', '/v1/services', list_services, keystone.identify)]
