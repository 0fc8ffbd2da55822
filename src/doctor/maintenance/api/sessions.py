"""Sessions, for administrators."""

import uuid

import flask
import pydantic
import sqlalchemy as sa

from doctor.core import clock
from doctor.core.database import Transaction
from doctor.core.http import inputs, paging
from doctor.core.http.auth import Caller
from doctor.core.http.errors import (
    BadRequestError,
    ConflictError,
    NotFoundError,
)
from doctor.core.runtime import Runtime
from doctor.maintenance import policy, queries, store
from doctor.maintenance.api import forms, opening
from doctor.maintenance.rules import course
from doctor.maintenance.rules.session import (
    Session,
    SessionState,
    cancelled,
    established_ids,
    resumed,
)
from doctor.maintenance.rules.window import Signal, State, Window, Work
from doctor.maintenance.tables import sessions, timeline
from doctor.maintenance.views import (
    Entry,
    HostView,
    SessionDetail,
    SessionView,
)
from doctor.messages import SessionChanged


class SessionFilter(inputs.Page):
    open: bool = pydantic.Field(False, description='only those not ended')


class After(inputs.Input):
    limit: int = pydantic.Field(inputs.MAX_PAGE, ge=1, le=inputs.MAX_PAGE)
    marker: int = pydantic.Field(0, ge=0, lt=2**63)


class SessionList(pydantic.BaseModel):
    sessions: list[SessionView]


class SessionHosts(pydantic.BaseModel):
    hosts: list[HostView]


class Timeline(pydantic.BaseModel):
    timeline: list[Entry]


class SessionsApi:
    def __init__(self, runtime: Runtime) -> None:
        self._db = runtime.db
        self._outbox = runtime.outbox
        self._defaults = runtime.conf.maintenance
        self._store = store.Store(runtime.outbox)
        self._hosts = opening.Hosts()

    def index(self, caller: Caller, query: SessionFilter) -> SessionList:
        """List maintenance sessions, newest first."""
        caller.require(policy.READ)
        select = queries.SESSIONS
        if query.open:
            select = select.where(sessions.c.ended_at.is_(None))
        with self._db.read() as connection:
            rows = paging.newest_first(
                connection, select, query, sessions.c.id, sessions.c.created_at
            )
        found = map(queries.as_session, rows)
        return SessionList(sessions=list(map(SessionView.of, found)))

    def create(self, caller: Caller, body: forms.NewSession) -> SessionDetail:
        """Open a maintenance session for some hosts."""
        caller.require(policy.MANAGE)
        now = clock.now()
        with self._db.read() as connection:
            hosts = self._hosts.of(connection, body)
            known_faults = established_ids(queries.open_faults(connection))
        session = Session(
            id=str(uuid.uuid4()),
            terms=body.terms(self._defaults, now),
            purpose=body.purpose,
            created_by=caller.name,
            created_at=now,
            api_url=flask.request.url_root,
            total=len(hosts),
            known_faults=known_faults,
        )

        def work(tx: Transaction) -> SessionDetail:
            opening.take(tx, session, hosts)
            return self._changed(tx, session.id)

        return self._db.write(work)

    def show(self, caller: Caller, session_id: str) -> SessionDetail:
        """Show a session, with the hosts that are under way."""
        caller.require(policy.READ)
        with self._db.read() as connection:
            return _detail(connection, session_id)

    def hosts(
        self, caller: Caller, session_id: str, query: inputs.Page
    ) -> SessionHosts:
        """List a session's hosts, in the order of their turns."""
        caller.require(policy.READ)
        with self._db.read() as connection:
            session, start = _find(connection, session_id), 0
            if query.marker is not None:
                start = _window(connection, session, query.marker).position + 1
            found = queries.windows_from(
                connection, session.id, start, query.limit
            )
        return SessionHosts(hosts=list(map(HostView.of, found)))

    def timeline(
        self, caller: Caller, session_id: str, query: After
    ) -> Timeline:
        """What has been done in a session, and why; oldest first."""
        caller.require(policy.READ)
        with self._db.read() as connection:
            # Writers hold the session's row, so its ids are in commit order.
            select = sa.select(timeline).where(
                timeline.c.session_id == _find(connection, session_id).id,
                timeline.c.id > query.marker,
            )
            rows = connection.execute(
                select.order_by(timeline.c.id).limit(query.limit)
            )
            return Timeline(timeline=list(map(Entry.model_validate, rows)))

    def done(
        self, caller: Caller, session_id: str, body: forms.Done
    ) -> SessionDetail:
        """Say that the work on hosts is done. Saying it again is harmless."""
        caller.require(policy.MANAGE)
        why = f'{caller.name} says that the work is done'

        def work(tx: Transaction) -> SessionDetail:
            session = _lock(tx, session_id)
            hosts = self._hosts.named(tx.connection, body.hosts)
            for window in _worked_on(tx.connection, session, hosts):
                after = window.after(Signal.NEXT, why, clock.now())
                self._store.save_window(tx, session, window, after)
            return self._changed(tx, session.id)

        return self._db.write(work)

    def resume(self, caller: Caller, session_id: str) -> SessionDetail:
        """Go on although the faults that are open now have not ended."""
        caller.require(policy.MANAGE)

        def work(tx: Transaction) -> SessionDetail:
            session = _lock(tx, session_id)
            if session.ended_at or session.state is SessionState.STOPPING:
                raise ConflictError(f'the session is {session.state}')
            after = resumed(
                session, caller.name, queries.open_faults(tx.connection)
            )
            self._store.save_session(tx, session, after)
            return self._changed(tx, session.id)

        return self._db.write(work)

    def cancel(
        self, caller: Caller, session_id: str, body: forms.Cancel
    ) -> SessionDetail:
        """Start nothing more, and take the hosts back into service."""
        caller.require(policy.MANAGE)

        def work(tx: Transaction) -> SessionDetail:
            session = _lock(tx, session_id)
            if not session.ended_at:
                after = cancelled(
                    session, caller.name, body.reason, body.force
                )
                self._store.save_session(tx, session, after)
            return self._changed(tx, session.id)

        return self._db.write(work)

    def _changed(self, tx: Transaction, session_id: str) -> SessionDetail:
        message = SessionChanged(maintenance_session_id=session_id)
        self._outbox.send(tx, message)
        return _detail(tx.connection, session_id)


def _lock(tx: Transaction, session_id: str) -> Session:
    return _found(store.lock(tx, forms.plain_id(session_id)), session_id)


def _find(connection: sa.Connection, session_id: str) -> Session:
    session = queries.session(connection, forms.plain_id(session_id))
    return _found(session, session_id)


def _found(session: Session | None, id: str) -> Session:
    if session is None:
        raise NotFoundError(f'there is no maintenance session {id}')
    return session


def _detail(connection: sa.Connection, session_id: str) -> SessionDetail:
    session = _find(connection, session_id)
    windows = queries.under_way(connection, session.id)
    return SessionDetail.of(
        session,
        ready=[w.host for w in windows if course.is_ready(w, session)],
        under_way=list(map(HostView.of, windows)),
    )


def _window(connection: sa.Connection, session: Session, host: str) -> Window:
    if window := queries.window(connection, session_id=session.id, host=host):
        return window
    raise BadRequestError(f'{host} is not in this session')


def _worked_on(
    connection: sa.Connection, session: Session, hosts: list[str]
) -> list[Window]:
    """Of the hosts that are meant, those still in maintenance."""
    meant = [_window(connection, session, host) for host in hosts]
    if not hosts and session.total == 1:
        meant = queries.windows_from(connection, session.id, 0, 1)
    elif not hosts:
        under_way = queries.under_way(connection, session.id)
        meant = [w for w in under_way if w.state is State.IN_MAINTENANCE]
        if len(meant) != 1:
            names = ', '.join(window.host for window in meant) or 'none'
            raise ConflictError(f'name the hosts; in maintenance are: {names}')
    for window in meant:
        if window.work is None or window.outcome is not State.DONE:
            raise ConflictError(
                f'{window.host} is {window.state}, not in maintenance: '
                f'{window.reason}'
            )
        if window.state is State.IN_MAINTENANCE and (
            window.work is Work.COMMAND
        ):
            raise ConflictError(
                f'the command still runs for {window.host}; end it first'
            )
    return [w for w in meant if w.state is State.IN_MAINTENANCE]
