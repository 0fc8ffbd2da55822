"""Reading what is known of the BMCs."""

from collections.abc import Collection
from typing import Any

import sqlalchemy as sa

from doctor.core.database import in_chunks
from doctor.core.leases import leases, live_holders
from doctor.inspector.bmcs import trust
from doctor.inspector.bmcs.tables import LEASE, bmcs
from doctor.inspector.bmcs.trust import BmcStatus, mismatch

__all__ = [
    'BmcStatus',
    'are_checked',
    'mismatch',
    'status',
    'statuses',
    'unprotected',
]

_FIELDS = [c.name for c in bmcs.c if c.name in BmcStatus.__annotations__]


def status(connection: sa.Connection, host: str) -> BmcStatus | None:
    """None if no BMC is configured for Nova's service host."""
    return statuses(connection, [host]).get(host)


def statuses(
    connection: sa.Connection, hosts: Collection[str]
) -> dict[str, BmcStatus]:
    """Of those of the hosts that have a BMC."""
    found = {}
    for some in in_chunks(list(hosts)):
        query = sa.select(bmcs).where(bmcs.c.host.in_(some))
        rows = connection.execute(query).all()
        twins = _twins(connection, rows, bmcs.c.enrolled_serial)
        twins |= _twins(connection, rows, bmcs.c.target)
        for row in rows:
            fields = {field: getattr(row, field) for field in _FIELDS}
            found[row.host] = BmcStatus(**fields, twin=twins.get(row.host))
    return found


def unprotected(
    connection: sa.Connection, hosts: Collection[str]
) -> dict[str, str]:
    """Why each of the hosts that Doctor could not fence is so."""
    known = statuses(connection, hosts)
    stale = None if are_checked(connection) else trust.UNCHECKED
    reasons = {h: status.problem or stale for h, status in known.items()}
    return {
        host: why
        for host in hosts
        if (why := reasons.get(host, trust.no_bmc(host)))
    }


def are_checked(connection: sa.Connection) -> bool:
    holder = live_holders().where(leases.c.name == LEASE)
    return connection.scalar(holder) is not None


def _twins(
    connection: sa.Connection, rows: Collection[Any], column: sa.Column[str]
) -> dict[str, str]:
    values = {getattr(row, column.name) for row in rows} - {None}
    if not values:
        return {}
    query = sa.select(bmcs.c.host, column).where(column.in_(values))
    return trust.twins(connection.execute(query.order_by(bmcs.c.host)))
