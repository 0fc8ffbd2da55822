"""The DHCP and L2 agents that report to Doctor.

One that is offline stays registered, so that its ports wait for its return.
"""

from collections.abc import Collection

import sqlalchemy as sa

from doctor.core import clock
from doctor.core.database import Transaction
from doctor.provisioning.blocks.forms import AgentName, Registration
from doctor.provisioning.blocks.ports.rules import DHCP, Agent
from doctor.provisioning.blocks.tables import agents


def register(tx: Transaction, agent: Registration) -> None:
    row = agent.model_dump() | {'registered_at': clock.now()}
    if not tx.changes(agents.update().where(_named(agent)).values(row)):
        tx.insert(agents, [row])


def forget(tx: Transaction, agent: AgentName) -> bool:
    return tx.changes(agents.delete().where(_named(agent)))


def for_hosts(
    connection: sa.Connection, hosts: Collection[str]
) -> list[Agent]:
    """Those that may matter to ports on these hosts."""
    query = sa.select(agents).where(
        (agents.c.entity == DHCP) | agents.c.host.in_(hosts)
    )
    return [
        Agent(row.entity, row.host, set(row.networks), row.vnic_types)
        for row in connection.execute(query)
    ]


def _named(agent: AgentName) -> sa.ColumnElement[bool]:
    return (agents.c.entity == agent.entity) & (agents.c.host == agent.host)
