"""Deliveries, for their owners: the log of attempts, replays and tests."""

import json
import uuid
from dataclasses import replace
from datetime import datetime
from typing import Annotated, Any

import pydantic
import sqlalchemy as sa
from oslo_policy.policy import RuleDefault

from doctor.core import clock
from doctor.core.database import Database, Transaction
from doctor.core.http import inputs, paging
from doctor.core.http.auth import Caller
from doctor.core.http.errors import ConflictError, NotFoundError, TooManyError
from doctor.notifier import drills, policy, projects, tables
from doctor.notifier.api import access
from doctor.notifier.api.rule import canonical_id
from doctor.notifier.events.event import NO_RESOURCE, Event
from doctor.notifier.queries import DeliveryView
from doctor.notifier.sending import actions, delivery, lines
from doctor.notifier.sending.delivery import TEST_EVENT, Action, Delivery
from doctor.notifier.tables import DeliveryState, deliveries

TESTS_PER_MINUTE = 60  # deliveries, for each project

_Id = Annotated[inputs.Name, pydantic.AfterValidator(canonical_id)]


class DeliveryFilter(inputs.Page):
    alarm_id: _Id | None = None
    resource_id: _Id | None = None
    fault_id: _Id | None = None
    state: Annotated[DeliveryState, inputs.ANY_CASE] | None = None
    all_projects: bool = False


class TestSend(inputs.Input):
    action: Annotated[Action, inputs.ANY_CASE] = 'alarm'


class DeliverySummary(DeliveryView, from_attributes=True):
    fault_id: str | None
    action: Action
    url: Annotated[str, pydantic.AfterValidator(actions.without_secrets)]


class DeliveryList(pydantic.BaseModel):
    deliveries: list[DeliverySummary]


class LoggedAttempt(pydantic.BaseModel, from_attributes=True):
    started_at: datetime
    ended_at: datetime
    status: int | None
    error: str | None


class DeliveryDetail(DeliverySummary):
    next_attempt_at: datetime | None
    body: dict[str, Any]
    log: list[LoggedAttempt]


_SUMMARY = [deliveries.c[name] for name in DeliverySummary.model_fields]


class DeliveriesApi:
    def __init__(self, db: Database) -> None:
        self._db = db

    def index(self, caller: Caller, query: DeliveryFilter) -> DeliveryList:
        """List deliveries, newest first."""
        caller.require(policy.READ_DELIVERIES)
        scope = access.visible(caller, deliveries.c.project_id)
        if query.all_projects:
            caller.require(policy.ALL_PROJECTS)
        elif not query.alarm_id:
            scope = scope.filter_by(project_id=caller.project_id)
        filters = query.model_dump(
            include={'alarm_id', 'resource_id', 'fault_id', 'state'},
            exclude_none=True,
        )
        newest = [paging.SortKey(deliveries.c.created_at, descending=True)]
        with self._db.read() as connection:
            # The marker need not pass the filters: its state may have moved.
            ordered = paging.in_order(
                connection, scope, newest, deliveries.c.id, query.marker
            )
            page = ordered.filter_by(**filters).limit(query.limit)
            rows = connection.execute(page.with_only_columns(*_SUMMARY)).all()
        return DeliveryList.model_validate({'deliveries': rows})

    def show(self, caller: Caller, delivery_id: str) -> DeliveryDetail:
        """Show a delivery, with its body and every attempt."""
        with self._db.read() as connection:
            rule = policy.READ_DELIVERIES
            return _detail(
                connection, _find(connection, caller, delivery_id, rule)
            )

    def replay(self, caller: Caller, delivery_id: str) -> DeliveryDetail:
        """Send a finished delivery again, with the same id and body."""

        def find(tx: Transaction) -> sa.Row[Any]:
            return _find(tx.connection, caller, delivery_id, policy.SEND)

        def work(tx: Transaction) -> DeliveryDetail:
            alarm = _lock_alarm_of(tx, caller, find(tx))
            row = find(tx)  # as it is now that nobody else can replay it
            if row.state is DeliveryState.PENDING:
                raise ConflictError(f'delivery {row.id} is still pending')
            old = Delivery(*(row._mapping[c] for c in lines.DELIVERY))
            url = _present_url(
                tx, old, getattr(alarm, f'{old.action}_actions')
            )
            lines.add_again(tx, replace(old, url=url, queued_at=clock.now()))
            return _detail(tx.connection, find(tx))

        return self._db.write(work)

    def test(
        self, caller: Caller, alarm_id: str, body: TestSend
    ) -> DeliveryList:
        """Try each of an alarm's actions once, and leave its state alone."""

        def work(tx: Transaction) -> DeliveryList:
            alarm = access.lock_alarm(tx, caller, alarm_id, policy.SEND)
            event = _test_event(alarm)
            why = delivery.reason(alarm, body.action, event)
            batch = delivery.for_event(
                alarm, body.action, event, alarm.state, why
            )
            if not batch:
                raise ConflictError(f'the alarm has no {body.action}_actions')
            _limit_tests(tx, alarm.project_id)
            lines.add(tx, [batch])
            made = deliveries.c.id.in_([d.id for d in batch])
            rows = tx.execute(sa.select(*_SUMMARY).where(made)).all()
            return DeliveryList.model_validate({'deliveries': rows})

        return self._db.write(work)


def _find(
    connection: sa.Connection, caller: Caller, id: str, rule: RuleDefault
) -> sa.Row[Any]:
    scope = access.visible(caller, deliveries.c.project_id)
    row = connection.execute(scope.filter_by(id=canonical_id(id))).first()
    if row is None:
        raise NotFoundError(f'there is no delivery {id}')
    caller.require(rule, row.project_id)
    return row


def _detail(connection: sa.Connection, row: sa.Row[Any]) -> DeliveryDetail:
    log = tables.attempts.select().filter_by(delivery_id=row.id)
    pending = row.state is DeliveryState.PENDING
    return DeliveryDetail.model_validate(
        row._asdict()
        | {
            'next_attempt_at': row.due_at if pending else None,
            'body': json.loads(row.body),
            'log': connection.execute(log.order_by('started_at')).all(),
        }
    )


def _lock_alarm_of(
    tx: Transaction, caller: Caller, row: sa.Row[Any]
) -> sa.Row[Any]:
    if row.alarm_id == drills.ALARM_ID:
        raise ConflictError('a drill is sent only once; run `doctor verify`')
    gone = ConflictError('its alarm was deleted, or given to somebody else')
    try:
        alarm = access.lock_alarm(tx, caller, row.alarm_id, policy.SEND)
    except NotFoundError:
        raise gone from None
    if (alarm.project_id, alarm.audience) != (row.project_id, row.audience):
        raise gone
    return alarm


def _present_url(tx: Transaction, old: Delivery, urls: list[str]) -> str:
    """A replay follows a URL that its owner has corrected."""
    if old.url in urls:
        return old.url
    of_same_event = sa.select(deliveries.c.url).filter_by(
        alarm_id=old.alarm_id, created_at=old.created_at
    )
    new = set(urls).difference(tx.execute(of_same_event).scalars())
    if len(new) == 1:
        return new.pop()
    raise ConflictError(
        f'its URL is no longer among the {old.action}_actions, and no single '
        'one has taken its place'
    )


def _test_event(alarm: sa.Row[Any]) -> Event:
    return Event(
        id=str(uuid.uuid4()),
        type=TEST_EVENT,
        at=clock.now(),
        audience=alarm.audience,
        resource_id=NO_RESOURCE,
        traits={
            'service': 'doctor',
            'project_id': alarm.project_id,
            'tenant_id': alarm.project_id,
        },
    )


def _limit_tests(tx: Transaction, project_id: str) -> None:
    projects.lock(tx, project_id)
    recent = sa.select(sa.func.count()).where(
        deliveries.c.project_id == project_id,
        deliveries.c.created_at > clock.after(-60),
        deliveries.c.event_type == TEST_EVENT,
        deliveries.c.alarm_id != drills.ALARM_ID,
    )
    if tx.execute(recent).scalar_one() >= TESTS_PER_MINUTE:
        raise TooManyError(
            f'a project may send {TESTS_PER_MINUTE} tests a minute',
            {'Retry-After': '60'},
        )
