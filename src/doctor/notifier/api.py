"""Event alarms, on Aodh's routes."""

import uuid
from collections.abc import Mapping
from typing import Any

import flask
import pydantic
import sqlalchemy as sa

from doctor.core import clock
from doctor.core.database import Database, Transaction
from doctor.core.http import inputs, paging
from doctor.core.http.auth import Caller, Keystone
from doctor.core.http.errors import ApiError, NotFoundError
from doctor.core.http.routes import Route
from doctor.notifier import matching, policy
from doctor.notifier.alarm import Alarm, NewAlarm
from doctor.notifier.tables import (
    ANY_RESOURCE,
    DeliveryState,
    alarms,
    deliveries,
    firings,
)


class AlarmPage(inputs.Page):
    # Aodh's client does not page, so by default it must get everything.
    limit: int = pydantic.Field(2**31 - 1, ge=1, lt=2**31)


def as_aodh_error(error: ApiError) -> dict[str, Any]:
    side = 'Client' if error.status < 500 else 'Server'
    message = {'faultcode': side, 'faultstring': str(error), 'debuginfo': None}
    return {'error_message': message}


class AlarmsApi:
    def __init__(self, db: Database) -> None:
        self._db = db

    def routes(self, keystone: Keystone) -> list[Route]:
        caller = keystone.identify
        return [
            Route('GET', '/', self.versions),
            Route('POST', '/v2/alarms', self.create, caller, 201),
            Route('GET', '/v2/alarms', self.index, caller),
            Route('GET', '/v2/alarms/<alarm_id>', self.show, caller),
            Route('DELETE', '/v2/alarms/<alarm_id>', self.delete, caller, 204),
        ]

    def versions(self) -> dict[str, Any]:
        """List the versions of the alarm API."""
        link = {'rel': 'self', 'href': f'{flask.request.url_root}v2'}
        version = {'id': 'v2', 'status': 'stable', 'links': [link]}
        return {'versions': {'values': [version]}}

    def create(self, caller: Caller, body: NewAlarm) -> Alarm:
        """Create an event alarm. It is in effect when this returns."""
        caller.require(policy.CREATE, body.project_id)
        if body.user_id not in (None, caller.user_id):
            caller.require(policy.CREATE_FOR_OTHERS)
        now, rule = clock.now(), body.event_rule.model_dump()
        row = body.model_dump(exclude={'type'}) | {
            'alarm_id': str(uuid.uuid4()),
            'project_id': body.project_id or caller.project_id,
            'user_id': body.user_id or caller.user_id,
            'resource_key': matching.only_resource(rule) or ANY_RESOURCE,
            'description': body.description
            or f'Alarm when {rule["event_type"]} event occurred.',
            'timestamp': now,
            'state_reason': 'Not evaluated yet',
            'state_timestamp': now,
        }
        self._db.write(lambda tx: tx.insert(alarms, [row]))

        @flask.after_this_request
        def locate(response: flask.Response) -> flask.Response:
            root = flask.request.url_root
            response.location = f'{root}v2/alarms/{row["alarm_id"]}'
            return response

        return _view(row)

    def index(self, caller: Caller, query: AlarmPage) -> list[Alarm]:
        """List the alarms of the caller's project, newest first."""
        caller.require(policy.LIST)
        own = sa.select(alarms).where(alarms.c.project_id == caller.project_id)
        with self._db.read() as connection:
            rows = paging.newest_first(
                connection, own, query, alarms.c.alarm_id, alarms.c.timestamp
            )
        return [_view(row._asdict()) for row in rows]

    def show(self, caller: Caller, alarm_id: str) -> Alarm:
        """Show an alarm."""
        with self._db.read() as connection:
            return _view(_find(connection, caller, alarm_id)._asdict())

    def delete(self, caller: Caller, alarm_id: str) -> None:
        """Delete an alarm, and cancel what it has yet to deliver."""

        def work(tx: Transaction) -> None:
            alarm = _find(tx.connection, caller, alarm_id)
            caller.require(policy.DELETE, alarm.project_id)
            tx.execute(alarms.delete().filter_by(alarm_id=alarm_id))
            tx.execute(firings.delete().filter_by(alarm_id=alarm_id))
            tx.execute(
                deliveries.update()
                .filter_by(alarm_id=alarm_id, state=DeliveryState.PENDING)
                .values(state=DeliveryState.CANCELLED, finished_at=clock.now())
            )

        self._db.write(work)


def _find(connection: sa.Connection, caller: Caller, id: str) -> sa.Row[Any]:
    caller.require(policy.SHOW)
    row = connection.execute(sa.select(alarms).filter_by(alarm_id=id)).first()
    # Another project's alarm looks just like one that does not exist.
    if row is None or not caller.may(policy.SHOW, row.project_id):
        raise NotFoundError(f'Alarm {id} not found')
    return row


def _view(row: Mapping[str, Any]) -> Alarm:
    return Alarm(**row, evaluate_timestamp=row['state_timestamp'])
