"""What follows when an owner changes or deletes a locked alarm."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from doctor.core.database import Transaction
from doctor.core.http.auth import Caller
from doctor.notifier import tables
from doctor.notifier.evaluation import history
from doctor.notifier.evaluation.firing import TROUBLE
from doctor.notifier.events.event import without_zone
from doctor.notifier.sending import actions, lines
from doctor.notifier.tables import (
    ANY_RESOURCE,
    DeliveryState,
    alarms,
    deliveries,
    firings,
)

Columns = Mapping[str, Any]

_INTERNAL = ('revision', 'audience', 'resource_key')
_STAMPS = ('timestamp', 'state_timestamp')


def save(tx: Transaction, old: Columns, new: Columns) -> dict[str, Any]:
    """Store the alarm, and return what its owner has changed."""
    changes = {key: new[key] for key in new if new[key] != old[key]}
    id = old['alarm_id']
    if changes:
        tx.execute(alarms.update().filter_by(alarm_id=id).values(changes))
    outdated = _outdated_firings(changes, new)
    tx.execute(firings.delete().filter_by(alarm_id=id).where(outdated))
    if changes.keys() & {'project_id', 'audience'}:
        _cancel(tx, id, sa.true(), 'the alarm was given to somebody else')
    for action in ('alarm', 'ok'):
        _follow_urls(tx, old, new, action)
    return {k: v for k, v in changes.items() if k not in _STAMPS + _INTERNAL}


def delete(tx: Transaction, alarm_id: str) -> None:
    for table in (alarms, firings, tables.history):
        tx.execute(table.delete().filter_by(alarm_id=alarm_id))
    _cancel(tx, alarm_id, sa.true(), 'the alarm was deleted')


def note(
    tx: Transaction, caller: Caller, alarm: Columns, type: str, detail: Columns
) -> None:
    shown = {
        key: _for_history(key, value)
        for key, value in detail.items()
        if key not in _INTERNAL
        and (value is not None or type != history.CREATION)
    }
    by = {'user_id': caller.user_id, 'project_id': caller.project_id}
    tx.insert(tables.history, [history.entry(alarm, type, shown, **by)])


def _follow_urls(
    tx: Transaction, old: Columns, new: Columns, action: str
) -> None:
    """Whoever corrects a URL still wants what was waiting for it."""
    before, after = (set(alarm[f'{action}_actions']) for alarm in (old, new))
    removed, added = before - after, after - before
    waiting = deliveries.c.url.in_(removed) & (deliveries.c.action == action)
    if len(removed) == len(added) == 1:
        own = deliveries.c.alarm_id == old['alarm_id']
        lines.redirect(tx, own & waiting, *added)
    elif removed:
        why = 'its URL was taken from the alarm'
        _cancel(tx, old['alarm_id'], waiting, why)


def _outdated_firings(
    changes: Columns, new: Columns
) -> sa.ColumnElement[bool]:
    if 'audience' in changes:
        return sa.true()
    outdated: sa.ColumnElement[bool] = sa.false()
    if new['resource_key'] != ANY_RESOURCE:
        outdated |= firings.c.resource_id != new['resource_key']
    # A fault's stay, so that it is reported once and its end is too.
    of_the_cloud = firings.c.fault_id.is_(None)
    if 'state_timestamp' in changes and new['state'] != 'alarm':
        outdated |= of_the_cloud
    elif 'rule' in changes:
        outdated |= of_the_cloud & firings.c.sign.not_in(TROUBLE)
    return outdated


def _cancel(
    tx: Transaction, alarm_id: str, which: sa.ColumnElement[bool], why: str
) -> None:
    chosen = (deliveries.c.alarm_id == alarm_id) & which
    lines.end(tx, chosen, DeliveryState.CANCELLED, why)


def _for_history(key: str, value: Any) -> Any:
    if key in actions.KINDS:  # history outlives a changed password
        return [actions.without_secrets(url) for url in value]
    return without_zone(value) if isinstance(value, datetime) else value
