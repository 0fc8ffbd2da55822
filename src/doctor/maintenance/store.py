"""Writing sessions. Every change starts by locking the session's row."""

import collections
import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import sqlalchemy as sa

from doctor.core import clock
from doctor.core.bus import Message, Outbox
from doctor.core.database import Transaction
from doctor.inventory import queries as inventory
from doctor.maintenance import news, queries, views
from doctor.maintenance.news import Note
from doctor.maintenance.rules.session import Session, SessionState
from doctor.maintenance.rules.window import (
    ENDED,
    TRANSITIONS,
    Signal,
    State,
    Told,
    Window,
)
from doctor.maintenance.tables import (
    held_groups,
    project_views,
    sessions,
    timeline,
    windows,
)
from doctor.maintenance.views import OwnServer, ProjectView
from doctor.messages import Notice, Notices

LOG = logging.getLogger(__name__)

_SESSION = sessions.update().where(sessions.c.id == sa.bindparam('session'))
# A write, because on Galera FOR UPDATE does not reach the other nodes.
_LOCK = _SESSION.values(version=sessions.c.version + 1)
_WINDOW = windows.update().where(
    windows.c.id == sa.bindparam('window'),
    windows.c.version == sa.bindparam('seen'),
)
_VIEW = project_views.update().where(
    project_views.c.window_id == sa.bindparam('window'),
    project_views.c.project_id == sa.bindparam('project'),
)


class MovedOnError(Exception):
    """Things are no longer as they were when a step was decided."""


class GroupHeldError(Exception):
    """Another host has an anti-affinity group that this one needs."""


def lock(tx: Transaction, session_id: str) -> Session | None:
    if tx.changes(_LOCK, session=session_id):
        return queries.session(tx.connection, session_id)
    return None


def insert(tx: Transaction, session: Session, all: Sequence[Window]) -> None:
    tx.insert(sessions, [vars(session) | {'version': 0}])
    tx.insert(windows, [_columns(window) for window in all])
    detail = f'by {session.created_by}, for {session.total} host(s)'
    _note(tx, session.id, [Note('opened', detail)])


class Store:
    def __init__(self, outbox: Outbox) -> None:
        self._outbox = outbox

    def save_session(
        self, tx: Transaction, before: Session, after: Session
    ) -> None:
        tx.changes(_SESSION, session=after.id, **vars(after))
        if before.reason != after.reason:
            _note(tx, after.id, [Note(after.state.name.lower(), after.reason)])
        if before.state is after.state:
            return
        if after.state is SessionState.STOPPING or after.ended_at:
            _drop_pending(tx, after)
        told = _close_announcement(tx, after) if after.ended_at else []
        self._send(tx, [*told, news.of_session(after)])

    def announce(self, tx: Transaction, session: Session) -> None:
        """Tell the projects on the hosts whose turn has yet to come."""
        own = collections.defaultdict(list)
        for window in queries.windows_from(
            tx.connection, session.id, session.started, session.total
        ):
            for server in inventory.servers(tx.connection, window.host):
                own[server.project_id].append(OwnServer.model_validate(server))
        told = {
            # In no order that would show which servers share a host.
            id: views.announcement(
                session, session.id, id, sorted(own[id], key=lambda s: s.id)
            )
            for id in own
        }
        _save_views(tx, {}, told)
        self._send(tx, list(map(news.for_project, told.values())))

    def save_window(
        self, tx: Transaction, session: Session, before: Window, after: Window
    ) -> Window:
        after = replace(after, version=before.version + 1)
        columns = _columns(after)
        if not tx.changes(
            _WINDOW, window=after.id, seen=before.version, **columns
        ):
            raise MovedOnError
        _hold_groups(tx, before, after)
        _count(tx, before, after)
        _note(tx, session.id, list(news.notes(before, after)))
        told = views.for_projects(session, after)
        _save_views(tx, views.for_projects(session, before), told)
        notices = [
            *news.for_projects(before, after, told),
            *news.for_administrators(before, after),
        ]
        self._send(tx, notices, *news.for_inspector(before, after))
        return after

    def _send(
        self, tx: Transaction, notices: list[Notice], *others: Message
    ) -> None:
        first = [Notices(notices=notices)] if notices else []
        self._outbox.send(tx, *first, *others)


def _columns(window: Window) -> dict[str, Any]:
    own = {k: v for k, v in vars(window).items() if k in windows.c}
    return own | {
        'open_host': None if window.state in ENDED else window.host,
        'progress': queries.WINDOW.dump_python(
            window, mode='json', exclude=set(own), exclude_defaults=True
        ),
    }


def _drop_pending(tx: Transaction, session: Session) -> None:
    tx.changes(
        windows.update().filter_by(session_id=session.id, state=State.PENDING),
        state=TRANSITIONS[State.PENDING, Signal.STOP],
        reason=session.reason,
        open_host=None,
    )


def _hold_groups(tx: Transaction, before: Window, after: Window) -> None:
    if freed := before.held_groups - after.held_groups:
        tx.execute(
            held_groups.delete().where(held_groups.c.group_id.in_(freed))
        )
    wanted = sorted(after.held_groups - before.held_groups)
    # Of two who find a group free, the primary key turns one away.
    if queries.holder_of(tx.connection, wanted):
        raise GroupHeldError
    tx.insert(
        held_groups, [{'group_id': id, 'window_id': after.id} for id in wanted]
    )


def _count(tx: Transaction, before: Window, after: Window) -> None:
    """A failure counts at once, so that no other host begins meanwhile."""
    done = after.state is State.DONE
    failed = after.outcome is State.FAILED and before.outcome != after.outcome
    if done or failed:
        counter = sessions.c.done if done else sessions.c.failed
        update = _SESSION.values({counter: counter + 1})
        tx.changes(update, session=after.session_id)


def _save_views(
    tx: Transaction,
    before: Mapping[str, ProjectView],
    after: Mapping[str, ProjectView],
) -> None:
    new = []
    for id, view in after.items():
        is_open = view.state not in (Told.OVER, Told.CANCELLED)
        row: dict[str, Any] = {'told': view, 'is_open': is_open}
        if id not in before:
            keys = view.model_dump(include=set(project_views.c.keys()))
            new.append(row | keys | {'created_at': clock.now()})
        elif view != before[id]:
            tx.changes(_VIEW, window=view.window_id, project=id, **row)
    tx.insert(project_views, new)


def _close_announcement(tx: Transaction, session: Session) -> list[Notice]:
    """It is news only if some hosts have not been maintained."""
    cut_short = session.done < session.total
    state = Told.CANCELLED if cut_short else Told.OVER
    query = sa.select(project_views.c.told).filter_by(window_id=session.id)
    before = {view.project_id: view for view in tx.connection.scalars(query)}
    after = {
        id: view.model_copy(update={'state': state})
        for id, view in before.items()
    }
    _save_views(tx, before, after)
    return list(map(news.for_project, after.values())) if cut_short else []


def _note(tx: Transaction, session_id: str, notes: Sequence[Note]) -> None:
    common = {'session_id': session_id, 'at': clock.now()}
    tx.insert(timeline, [note._asdict() | common for note in notes])
    tx.after_commit(lambda: _log(session_id, notes))


def _log(session_id: str, notes: Iterable[Note]) -> None:
    for note in notes:
        LOG.info(
            'maintenance_session_id=%s %s %s: %s',
            session_id,
            note.host or 'session',
            note.step,
            ' '.join(note.detail.split()),
        )
