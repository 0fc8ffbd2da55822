"""What administrators see, and the part of it that a project may."""

from datetime import datetime
from typing import Self

import pydantic

from doctor.maintenance.rules.move import Step
from doctor.maintenance.rules.session import Session, SessionState
from doctor.maintenance.rules.terms import Action, Terms, Type
from doctor.maintenance.rules.window import Answer, State, Told, Window, Work


class OwnServer(pydantic.BaseModel, from_attributes=True):
    id: str
    name: str
    action: Action | None = None
    step: Step = Step.WAITING


class ProjectView(pydantic.BaseModel):
    """All that a project is ever told. No reason is, as it can name hosts."""

    session_id: str
    window_id: str  # the session's own in the announcement
    project_id: str
    state: Told
    maintenance_type: Type
    instance_ids: list[str]  # those still on the host
    instances: list[OwnServer]
    allowed_actions: tuple[Action, ...]
    default_action: Action
    actions_at: datetime
    duration: float
    metadata: dict[str, pydantic.JsonValue]
    reply_url: str
    reply_at: datetime | None = None
    takes_replies: bool = False
    agreement_mandatory: bool | None = None
    answer: Answer | None = None


def announcement(
    session: Session, window_id: str, project_id: str, own: list[OwnServer]
) -> ProjectView:
    terms, path = session.terms, f'{session.id}/{project_id}/{window_id}'
    return ProjectView(
        session_id=session.id,
        window_id=window_id,
        project_id=project_id,
        state=Told.ANNOUNCED,
        maintenance_type=terms.type,
        instance_ids=[server.id for server in own],
        instances=own,
        allowed_actions=terms.allowed_actions,
        default_action=terms.default_action,
        actions_at=terms.maintenance_at,
        duration=terms.duration,
        metadata=terms.metadata,
        reply_url=f'{session.api_url}/v1/maintenance/{path}',
    )


def for_projects(session: Session, window: Window) -> dict[str, ProjectView]:
    own: dict[str, list[OwnServer]] = {id: [] for id in window.parties}
    for move in window.moves.values():
        own[move.project_id].append(OwnServer.model_validate(move))
    views = {}
    for id, party in window.parties.items():
        here = [s.id for s in own[id] if window.moves[s.id].is_here]
        views[id] = announcement(session, window.id, id, own[id]).model_copy(
            update={
                'state': party.told,
                'instance_ids': here,
                'actions_at': window.actions_at,
                'reply_at': window.reply_at,
                'takes_replies': window.state is State.ASKING and bool(here),
                'agreement_mandatory': party.mandatory,
                'answer': party.answer,
            }
        )
    return views


class ServerView(OwnServer):
    project_id: str
    reason: str


class PartyView(pydantic.BaseModel, from_attributes=True):
    mandatory: bool
    told: Told
    answer: Answer | None
    remark: str


class HostView(pydantic.BaseModel):
    host: str
    window_id: str
    state: State
    reason: str
    problem: str | None
    work: Work | None
    reply_at: datetime | None
    ends_at: datetime | None
    overdue: bool
    projects: dict[str, PartyView]
    servers: list[ServerView]

    @classmethod
    def of(cls, window: Window) -> Self:
        renamed = {
            'window_id': window.id,
            'projects': window.parties,
            'servers': list(window.moves.values()),
        }
        return cls.model_validate(vars(window) | renamed)


class SessionView(Terms, frozen=True):
    session_id: str
    maintenance_session_id: str
    state: SessionState
    reason: str
    purpose: str
    total: int
    done: int
    failed: int
    created_by: str
    created_at: datetime
    ended_at: datetime | None

    @classmethod
    def of(cls, session: Session, **more: object) -> Self:
        ids = dict.fromkeys(
            ('session_id', 'maintenance_session_id'), session.id
        )
        fields = dict(session.terms) | vars(session) | ids | more
        return cls.model_validate(fields)


class SessionDetail(SessionView, frozen=True):
    ready: list[str]  # the hosts that wait for an administrator's work
    under_way: list[HostView]


class Entry(pydantic.BaseModel, from_attributes=True):
    """One line of a session's timeline."""

    id: int
    at: datetime
    host: str | None
    server_id: str | None
    step: str
    detail: str
