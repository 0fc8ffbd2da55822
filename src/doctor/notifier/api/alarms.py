"""One alarm, on Aodh's routes. A change is in effect when its call returns."""

import uuid
from collections.abc import Mapping
from typing import Any

import flask
import pydantic
from oslo_config import cfg

from doctor.core import clock
from doctor.core.database import Database, Transaction
from doctor.core.http.auth import Caller
from doctor.notifier import policy
from doctor.notifier.api import access, edits, quotas
from doctor.notifier.api.admission import Admission
from doctor.notifier.api.forms import Alarm, NewAlarm, State
from doctor.notifier.evaluation import history
from doctor.notifier.events.event import OPERATORS
from doctor.notifier.tables import ANY_RESOURCE, alarms

_SET_BY_HAND = 'Manually set via API'


class NewState(pydantic.RootModel[State]):
    """A bare JSON string."""


class AlarmsApi:
    def __init__(self, db: Database, conf: cfg.ConfigOpts) -> None:
        self._db = db
        self._conf = conf
        self._admission = Admission(conf)

    def create(self, caller: Caller, body: NewAlarm) -> Alarm:
        """Create an event alarm."""
        caller.require(policy.CREATE)
        row = new_row(body, caller.project_id, caller.user_id)
        self._admission.check(caller, row, old={})

        def work(tx: Transaction) -> None:
            quotas.require_room(tx, self._conf, row, old={})
            tx.insert(alarms, [row])
            edits.note(tx, caller, row, history.CREATION, row)

        self._db.write(work)

        @flask.after_this_request
        def locate(response: flask.Response) -> flask.Response:
            root = flask.request.url_root
            response.location = f'{root}v2/alarms/{row["alarm_id"]}'
            return response

        return view(row)

    def show(self, caller: Caller, alarm_id: str) -> Alarm:
        """Show an alarm."""
        with self._db.read() as connection:
            row = access.find_alarm(connection, caller, alarm_id, policy.SHOW)
        return view(row._asdict())

    def replace(self, caller: Caller, alarm_id: str, body: NewAlarm) -> Alarm:
        """Replace an alarm. What is left out returns to its default."""

        def work(tx: Transaction) -> Alarm:
            found = access.lock_alarm(tx, caller, alarm_id, policy.CHANGE)
            old = found._asdict()
            new = old | _columns(body, found.project_id, found.user_id)
            if body.state != found.state:
                caller.require(policy.CHANGE_STATE, found.project_id)
                new |= _state(body.state, _SET_BY_HAND)
            self._admission.check(caller, new, old)
            quotas.require_room(tx, self._conf, new, old)
            if changes := edits.save(tx, old, new):
                edits.note(tx, caller, new, history.RULE_CHANGE, changes)
            return view(new)

        return self._db.write(work)

    def delete(self, caller: Caller, alarm_id: str) -> None:
        """Delete an alarm and its history, and cancel what it has to send."""

        def work(tx: Transaction) -> None:
            alarm = access.lock_alarm(tx, caller, alarm_id, policy.DELETE)
            edits.delete(tx, alarm.alarm_id)

        self._db.write(work)

    def show_state(self, caller: Caller, alarm_id: str) -> str:
        """Show an alarm's state."""
        with self._db.read() as connection:
            rule = policy.SHOW_STATE
            alarm = access.find_alarm(connection, caller, alarm_id, rule)
        return str(alarm.state)

    def set_state(self, caller: Caller, alarm_id: str, body: NewState) -> str:
        """Set an alarm's state. No actions run."""

        def work(tx: Transaction) -> None:
            rule = policy.CHANGE_STATE
            old = access.lock_alarm(tx, caller, alarm_id, rule)._asdict()
            new = old | _state(body.root, _SET_BY_HAND)
            edits.save(tx, old, new)
            detail = {'state': body.root, 'state_reason': _SET_BY_HAND}
            edits.note(tx, caller, new, history.TRANSITION, detail)

        self._db.write(work)
        return body.root


def new_row(body: NewAlarm, project_id: str, user_id: str) -> dict[str, Any]:
    return {
        'alarm_id': str(uuid.uuid4()),
        'revision': str(uuid.uuid4()),
        **_columns(body, project_id, user_id),
        **_state(body.state, 'Not evaluated yet'),
    }


def view(row: Mapping[str, Any]) -> Alarm:
    extra = {
        f'{row["type"]}_rule': row['rule'],
        'evaluate_timestamp': row['state_timestamp'],
    }
    return Alarm.model_validate({**row, **extra})


def _columns(body: NewAlarm, project_id: str, user_id: str) -> dict[str, Any]:
    project_id, rule = body.project_id or project_id, body.rule
    own_columns = body.model_dump(exclude={f'{body.type}_rule', 'state'})
    return own_columns | {
        'rule': rule.model_dump(),
        'resource_id': body.resource_id,
        'resource_key': min(body.resources, default=ANY_RESOURCE),
        'project_id': project_id,
        'user_id': body.user_id or user_id,
        'audience': OPERATORS if rule.is_about_hosts else project_id,
        'description': body.description
        or f'Alarm when {rule.event_type} event occurred.',
        'timestamp': clock.now(),
    }


def _state(state: str, reason: str) -> dict[str, Any]:
    now = clock.now()
    return {'state': state, 'state_reason': reason, 'state_timestamp': now}
