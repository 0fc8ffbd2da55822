"""From effects to alarm states, history and deliveries, in one transaction."""

import collections
import uuid
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import sqlalchemy as sa

from doctor.core import clock
from doctor.core.database import LostRaceError, Transaction, in_chunks
from doctor.notifier import projects, tables
from doctor.notifier.evaluation import history
from doctor.notifier.evaluation.firing import TROUBLE
from doctor.notifier.evaluation.subscribers import Alarm, Effect
from doctor.notifier.events import cloud
from doctor.notifier.events.event import CloudEvent, FaultEvent
from doctor.notifier.sending import delivery
from doctor.notifier.sending.delivery import Action, Delivery
from doctor.notifier.sending.dispatcher import Dispatcher
from doctor.notifier.tables import alarms, firings

_IDS: Any = sa.bindparam('ids', expanding=True)
_UPDATE = alarms.update().where(alarms.c.alarm_id.in_(_IDS))
_UPDATE_UNCHANGED = _UPDATE.where(
    alarms.c.revision.in_(sa.bindparam('revisions', expanding=True))
)
_UPDATE_FIRINGS = firings.update().where(
    firings.c.alarm_id.in_(_IDS),  # for the index
    sa.tuple_(firings.c.alarm_id, firings.c.resource_id).in_(
        sa.bindparam('places', expanding=True)
    ),
)
_OPEN = firings.c.alarm_id.in_(_IDS) & firings.c.ended_at.is_(None)
_IN_TROUBLE = sa.select(firings.c.alarm_id).where(
    _OPEN, firings.c.sign.in_(TROUBLE)
)


def apply(
    tx: Transaction, dispatcher: Dispatcher, effects: Sequence[Effect]
) -> None:
    if effects:
        change = _Change(tx, effects)
        rounds = [change.fire(), change.end()]
        tx.insert(tables.history, change.history)
        concerned = {e.alarm.alarm_id: e.alarm for e in effects}
        keys = {a.project_id: projects.keys_of(a) for a in concerned.values()}
        idle = {id for id, a in concerned.items() if not a.has_pending}
        dispatcher.send(tx, rounds, keys, idle)


class _Change:
    def __init__(self, tx: Transaction, effects: Sequence[Effect]) -> None:
        self.history: list[dict[str, Any]] = []
        self._tx = tx
        self._effects = effects
        self._fired = [e for e in effects if e.reaction.fires]
        self._revision = str(uuid.uuid4())
        self._take_alarms()
        self._save_firings()

    def fire(self) -> list[Delivery]:
        batch: list[Delivery] = []
        for alarm, event, _, _ in self._fired:
            why = delivery.reason(alarm, 'alarm', event)
            id = history.id_of_firing(alarm.alarm_id, event)
            self._note(alarm, 'alarm', why, id)
            batch += delivery.for_event(
                alarm, 'alarm', event, alarm.state, why
            )
        return batch

    def end(self) -> list[Delivery]:
        """The `ok_actions` run for each resource; the state waits for all."""
        batch: list[Delivery] = []
        causes: dict[str, tuple[Alarm, str, str]] = {}
        fired = {effect.alarm.alarm_id for effect in self._fired}
        for alarm, event, before, reaction in self._effects:
            if not (reaction.ends and before):
                continue
            if isinstance(event, CloudEvent):
                recovery = cloud.as_recovery(event)
                event = replace(recovery, fault_id=before.fault_id)
            why = delivery.reason(alarm, 'ok', event)
            previous = 'alarm' if alarm.alarm_id in fired else alarm.state
            causes[alarm.alarm_id] = alarm, previous, why
            if alarm.enabled:
                batch += delivery.for_event(alarm, 'ok', event, previous, why)
        for ids in in_chunks(sorted(causes)):
            busy = set(self._tx.execute(_IN_TROUBLE, {'ids': ids}).scalars())
            self._set_ok([causes[id] for id in ids if id not in busy])
        return batch

    def _take_alarms(self) -> None:
        """Lock them, if they are still as read, and set those that fire."""
        reasons = {e.alarm.alarm_id: _state_reason(e) for e in self._fired}
        groups: dict[str | None, dict[str, str]] = collections.defaultdict(
            dict
        )
        for alarm, *_ in self._effects:
            groups[reasons.get(alarm.alarm_id)][alarm.alarm_id] = (
                alarm.revision
            )
        for why, revisions in groups.items():
            values = _state('alarm', why) if why else {}
            for ids in in_chunks(sorted(revisions)):
                read = list({revisions[id] for id in ids})
                met = self._tx.execute(
                    _UPDATE_UNCHANGED,
                    {'ids': ids, 'revisions': read, 'revision': self._revision}
                    | values,
                )
                if met.rowcount != len(ids):
                    raise LostRaceError

    def _save_firings(self) -> None:
        new, changed = [], collections.defaultdict(list)
        for alarm, event, before, (_, _, firing) in self._effects:
            place = {
                'alarm_id': alarm.alarm_id,
                'resource_id': event.resource_id,
            }
            if firing and not before:
                new.append(vars(firing) | place)
            elif firing and firing != before:
                changed[firing].append(tuple(place.values()))
        self._tx.insert(firings, new)
        for firing, places in changed.items():
            for some in in_chunks(places):
                which = {'places': some, 'ids': list({id for id, _ in some})}
                self._tx.execute(_UPDATE_FIRINGS, which | vars(firing))

    def _set_ok(self, causes: Collection[tuple[Alarm, str, str]]) -> None:
        by_reason = collections.defaultdict(list)
        for alarm, previous, why in causes:
            if previous != 'ok':
                by_reason[why].append(alarm.alarm_id)
                self._note(alarm, 'ok', why)
        for why, ids in by_reason.items():
            self._tx.execute(_UPDATE, {'ids': ids} | _state('ok', why))
        # An alarm that is ok is armed for every resource.
        if ids := [alarm.alarm_id for alarm, _, _ in causes]:
            self._tx.execute(firings.delete().where(_OPEN), {'ids': ids})

    def _note(
        self, alarm: Alarm, state: Action, why: str, id: str | None = None
    ) -> None:
        detail = {'state': state, 'transition_reason': why}
        self.history.append(
            history.entry(alarm._mapping, history.TRANSITION, detail, id=id)
        )


def _state(state: Action, why: str) -> dict[str, Any]:
    return {
        'state': state,
        'state_reason': why,
        'state_timestamp': clock.now(),
    }


def _state_reason(effect: Effect) -> str:
    """The same for all the alarms of a fault, so one statement sets them."""
    event = effect.event
    if isinstance(event, FaultEvent):
        return f'{event.type} in fault {event.fault_id}'
    return delivery.reason(effect.alarm, 'alarm', event)
