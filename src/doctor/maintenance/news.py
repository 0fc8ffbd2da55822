"""What follows from a change: events, messages and the timeline. No I/O.

It is stored with the change, so each is made exactly once.
"""

import json
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import NamedTuple

from doctor.maintenance.rules.move import Move, Step
from doctor.maintenance.rules.session import Session
from doctor.maintenance.rules.window import Party, State, Told, Window, Work
from doctor.maintenance.views import ProjectView
from doctor.messages import HostInMaintenance, HostMaintenanceOver, Notice

_HOST_STATES = {
    State.IN_MAINTENANCE: 'IN_MAINTENANCE',
    State.DONE: 'MAINTENANCE_COMPLETE',
    State.CANCELLED: 'MAINTENANCE_CANCELLED',
    State.FAILED: 'MAINTENANCE_FAILED',
}
# As OPNFV's requirements word them.
_STAGES = {
    Told.ANNOUNCED: 'maintenance announced',
    Told.PLANNED: 'planned maintenance',
    Told.ACTION_DONE: 'action done',
    Told.IN_MAINTENANCE: 'in maintenance',
    Told.OVER: 'maintenance over',
    Told.CANCELLED: 'maintenance cancelled',
}


class Note(NamedTuple):
    step: str
    detail: str
    host: str | None = None
    server_id: str | None = None


def notes(before: Window, after: Window) -> Iterator[Note]:
    host = after.host
    for id, party in after.parties.items():
        earlier = before.parties.get(id)
        if party.answer and _said(party) != _said(earlier):
            remark = f': {party.remark}' if party.remark else ''
            yield Note(party.answer, f'project {id}{remark}', host)
    for move in _changed_moves(before, after):
        if move.reason:
            yield Note(move.step, f'{move.name}: {move.reason}', host, move.id)
    if (before.state, before.reason) != (after.state, after.reason):
        yield Note(after.state, after.reason, host)
    if after.problem and after.problem != before.problem:
        yield Note('problem', after.problem, host)
    if after.overdue and not before.overdue:
        yield Note('overdue', _overdue(after), host)


def for_inspector(
    before: Window, after: Window
) -> Iterator[HostInMaintenance | HostMaintenanceOver]:
    if before.suspension == after.suspension:
        return
    if before.suspension:
        yield HostMaintenanceOver(
            maintenance_session_id=after.session_id,
            suspension_id=before.suspension,
            host=after.host,
            alive_at=after.alive_at,
        )
    if after.suspension:
        yield HostInMaintenance(
            maintenance_session_id=after.session_id,
            suspension_id=after.suspension,
            host=after.host,
        )


def for_projects(
    before: Window, after: Window, views: Mapping[str, ProjectView]
) -> Iterator[Notice]:
    for move in _changed_moves(before, after):
        if move.step is Step.MOVED:
            yield _action_done(views[move.project_id], move)
    for id, party in after.parties.items():
        last = before.parties.get(id)
        if not last or (last.told, last.round) != (party.told, party.round):
            yield for_project(views[id])


def for_project(view: ProjectView) -> Notice:
    traits = _ids(view.session_id) | {
        'window_id': view.window_id,
        'state': view.state.value,
        'stage': _STAGES[view.state],
        'maintenance_type': view.maintenance_type.value,
        # A trait is cut at 255 characters, so this is where to get the list.
        'instance_ids': view.reply_url,
        'instance_count': len(view.instance_ids),
        'allowed_actions': json.dumps(view.allowed_actions),
        'default_action': view.default_action.value,
        'actions_at': _moment(view.actions_at),
        'reply_at': _moment(view.reply_at),
        'reply_url': view.reply_url,
        'duration': round(view.duration),
        'agreement_mandatory': view.agreement_mandatory,
        'metadata': json.dumps(view.metadata),
    }
    here = set(view.instance_ids)
    return Notice(
        type='maintenance.scheduled',
        project_id=view.project_id,
        resource_id=view.session_id,
        traits=traits,
        raw={
            'resources': [
                {'type': 'instance', 'id': server.id, 'name': server.name}
                for server in view.instances
                if server.id in here
            ]
        },
    )


def _action_done(view: ProjectView, move: Move) -> Notice:
    own = {
        'state': Told.ACTION_DONE,
        'instance_ids': [move.id],
        'instances': [s for s in view.instances if s.id == move.id],
    }
    notice = for_project(view.model_copy(update=own))
    traits = {'instance_ids': json.dumps([move.id]), 'action': move.taken}
    return notice.model_copy(update={'traits': notice.traits | traits})


def for_administrators(before: Window, after: Window) -> Iterator[Notice]:
    def notice(state: str, detail: str, **rest: object) -> Notice:
        traits = _ids(after.session_id) | {
            'window_id': after.id,
            'host': after.host,
            'state': state,
            'detail': detail,
        }
        if state in _STAGES:
            traits['stage'] = _STAGES[Told(state)]
        about = {'type': 'maintenance.host', 'resource_id': after.host}
        return Notice.model_validate(about | {'traits': traits} | rest)

    if after.overdue and not before.overdue:
        yield notice('MAINTENANCE_OVERDUE', _overdue(after), trouble='begins')
    if after.work is Work.COMMAND_FAILED and before.work is not after.work:
        yield notice('COMMAND_FAILED', after.reason, trouble='begins')
    if after.state is not before.state and after.state in _HOST_STATES:
        ends = None if after.state is State.IN_MAINTENANCE else 'ends'
        yield notice(_HOST_STATES[after.state], after.reason, trouble=ends)


def of_session(session: Session) -> Notice:
    return Notice(
        type='maintenance.session',
        resource_id=session.id,
        traits=_ids(session.id)
        | {
            'state': session.state.value,
            'detail': session.reason,
            'percent_done': 100 * session.done // session.total,
        },
        trouble='begins' if session.is_paused else 'ends',
    )


def _changed_moves(before: Window, after: Window) -> Iterator[Move]:
    for id, move in after.moves.items():
        last = before.moves.get(id)
        if last and (last.step, last.reason) != (move.step, move.reason):
            yield move


def _said(party: Party | None) -> object:
    return party and (party.answer, party.remark)


def _overdue(window: Window) -> str:
    end = f'{window.ends_at:%F %T} UTC'
    return f'its window ended at {end}; {window.problem or window.reason}'


def _ids(session_id: str) -> dict[str, str | int | None]:
    return {'session_id': session_id, 'maintenance_session_id': session_id}


def _moment(at: datetime | None) -> str | None:
    return f'{at:%Y-%m-%dT%H:%M:%SZ}' if at else None
