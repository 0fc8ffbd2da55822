"""The rows that a caller can reach. Every route starts from here."""

import uuid
from typing import Any

import sqlalchemy as sa
from oslo_policy.policy import RuleDefault

from doctor.core.database import Transaction
from doctor.core.http.auth import Caller
from doctor.core.http.errors import NotFoundError, UnauthorizedError
from doctor.notifier import policy
from doctor.notifier.api.rule import canonical_id
from doctor.notifier.events.event import OPERATORS
from doctor.notifier.tables import alarms


def visible(caller: Caller, owner: sa.Column[str]) -> sa.Select[Any]:
    """The rows of `owner`'s table that the caller may know to exist."""
    query: sa.Select[Any] = sa.select(owner.table)
    if not caller.may(policy.ALL_PROJECTS):
        query = query.where(owner == caller.project_id)
    # An administrator may have made such an alarm in a tenant's project.
    if not caller.may(policy.HOST_EVENTS):
        query = query.where(owner.table.c.audience != OPERATORS)
    return query


def require_own(caller: Caller, rule: RuleDefault, **ids: object) -> None:
    """Refuse another's `project_id` or `user_id`, with Aodh's status."""
    for name, id in ids.items():
        if id != getattr(caller, name) and not caller.may(rule):
            raise UnauthorizedError(f'not authorized to name the {name} {id}')


def find_alarm(
    connection: sa.Connection, caller: Caller, id: str, rule: RuleDefault
) -> sa.Row[Any]:
    query = visible(caller, alarms.c.project_id)
    alarm = connection.execute(
        query.where(alarms.c.alarm_id == canonical_id(id))
    ).first()
    # Another project's alarm looks just like one that does not exist.
    if alarm is None:
        raise NotFoundError(f'Alarm {id} not found')
    caller.require(rule, alarm.project_id)
    return alarm


def lock_alarm(
    tx: Transaction, caller: Caller, id: str, rule: RuleDefault
) -> sa.Row[Any]:
    """Find an alarm, and hold it until the transaction ends."""
    find_alarm(tx.connection, caller, id, rule)
    update = alarms.update().filter_by(alarm_id=canonical_id(id))
    tx.changes(update, revision=str(uuid.uuid4()))
    return find_alarm(tx.connection, caller, id, rule)
