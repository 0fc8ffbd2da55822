"""What a project has been told, and its replies. No host is ever named."""

import pydantic
import sqlalchemy as sa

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
from doctor.maintenance.api import forms
from doctor.maintenance.rules import agreement
from doctor.maintenance.rules.terms import Action
from doctor.maintenance.rules.window import Answer
from doctor.maintenance.tables import project_views
from doctor.maintenance.views import ProjectView
from doctor.messages import SessionChanged

_VIEWS = sa.select(project_views.c.told)


class WindowFilter(inputs.Page):
    session_id: inputs.Id | None = None
    open: bool = pydantic.Field(False, description='only those not over')


class WindowList(pydantic.BaseModel):
    windows: list[ProjectView]


class ProjectsApi:
    def __init__(self, runtime: Runtime) -> None:
        self._db = runtime.db
        self._outbox = runtime.outbox
        self._store = store.Store(runtime.outbox)

    def index(self, caller: Caller, query: WindowFilter) -> WindowList:
        """List the maintenance windows that touch the caller's project."""
        caller.require(policy.READ_OWN)
        select = _VIEWS.filter_by(project_id=caller.project_id)
        if query.session_id:
            select = select.filter_by(
                session_id=forms.plain_id(query.session_id)
            )
        if query.open:
            select = select.filter_by(is_open=True)
        order = project_views.c.window_id, project_views.c.created_at
        with self._db.read() as connection:
            rows = paging.newest_first(connection, select, query, *order)
        return WindowList(windows=[row.told for row in rows])

    def show(
        self,
        caller: Caller,
        session_id: str,
        project_id: str,
        window_id: str = '',
    ) -> ProjectView:
        """Show a window; by default the one that asks, or else the latest."""
        caller.require(policy.READ_OWN, project_id)
        with self._db.read() as connection:
            found = _find(connection, session_id, project_id, window_id)
        return max(found, key=lambda v: (v.takes_replies, not v.answer))

    def reply(
        self,
        caller: Caller,
        session_id: str,
        project_id: str,
        body: forms.Reply,
        window_id: str = '',
    ) -> ProjectView:
        """Choose the actions for the project's servers, or refuse."""
        caller.require(policy.REPLY, project_id)
        session_id = forms.plain_id(session_id)
        if body.session_id not in (None, session_id):
            raise BadRequestError('session_id: is not the one in the URL')

        def work(tx: Transaction) -> ProjectView:
            session = store.lock(tx, session_id)
            found = _find(tx.connection, session_id, project_id, window_id)
            if body.is_a_receipt:
                return found[0]
            view = _meant(found, body)
            actions = _actions(view, body)
            answer = Answer.REFUSED if body.refuses else Answer.AGREED
            if not view.takes_replies:
                return _repeated(view, answer, actions)
            window = queries.window(tx.connection, id=view.window_id)
            assert session and window
            after = agreement.replied(
                window, project_id, answer, actions, body.reason
            )
            self._store.save_window(tx, session, window, after)
            message = SessionChanged(maintenance_session_id=session_id)
            self._outbox.send(tx, message)
            return _find(tx.connection, session_id, project_id, window.id)[0]

        return self._db.write(work)


def _find(
    connection: sa.Connection, session_id: str, project_id: str, window_id: str
) -> list[ProjectView]:
    """The window that is named; else the open ones, or else the latest."""
    own = _VIEWS.filter_by(
        session_id=forms.plain_id(session_id), project_id=project_id
    ).order_by(project_views.c.created_at.desc())
    attempts = [own.filter_by(is_open=True), own.limit(1)]
    if window_id:
        attempts = [own.filter_by(window_id=forms.plain_id(window_id))]
    for query in attempts:
        if found := list(connection.scalars(query)):
            return found
    raise NotFoundError('the project has not been told of such maintenance')


def _meant(found: list[ProjectView], body: forms.Reply) -> ProjectView:
    asking = [view for view in found if view.takes_replies]
    named = [
        view
        for view in asking
        if not body.instance_actions.keys().isdisjoint(view.instance_ids)
    ]
    if len(named or asking) > 1:
        ids = ', '.join(view.window_id for view in named or asking)
        raise BadRequestError(f'several windows ask; name one of {ids}')
    return (named or asking or found)[0]


def _actions(view: ProjectView, body: forms.Reply) -> dict[str, Action]:
    # The same words for another's server as for one that does not exist.
    own = {server.id for server in view.instances}
    if strangers := sorted(body.instance_actions.keys() - own):
        raise BadRequestError(
            'instance_actions: the project has no such server in this '
            f'window: {", ".join(strangers[:5])}'
        )
    for action in (*body.instance_actions.values(), body.instance_action):
        if action and action not in view.allowed_actions:
            allowed = ', '.join(view.allowed_actions)
            raise BadRequestError(
                f'{action} is not allowed here; choose from {allowed}'
            )
    if body.instance_action:
        everywhere = dict.fromkeys(view.instance_ids, body.instance_action)
        return everywhere | body.instance_actions
    return body.instance_actions


def _repeated(
    view: ProjectView, answer: Answer, actions: dict[str, Action]
) -> ProjectView:
    """A webhook can come twice, and so can the reply to it."""
    taken = {server.id: server.action for server in view.instances}
    if view.answer is answer and actions.items() <= taken.items():
        return view
    raise ConflictError(
        f'no reply is awaited now; the project was last told {view.state}'
    )
