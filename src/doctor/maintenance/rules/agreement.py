"""Asking the projects, and what their replies come to. No I/O."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from doctor.inventory.model import Server
from doctor.inventory.room import ANTI_AFFINITY, Group
from doctor.maintenance.rules.move import Move, Step
from doctor.maintenance.rules.session import Session
from doctor.maintenance.rules.terms import Action, Terms
from doctor.maintenance.rules.window import Answer, Party, Signal, Window

_NAMED = 5


def asked(
    window: Window,
    terms: Terms,
    servers: Sequence[Server],
    groups: Collection[Group],
    mandatory: Collection[str],
    now: datetime,
) -> Window:
    """Begin a round, in which all who have servers on the host are asked.

    A choice stands until a reply replaces it, but an agreement does not.
    """
    group_of = {id: group for group in groups for id in group.members}
    chosen = {id: move.action for id, move in window.moves.items()}
    moves = [_move(s, group_of.get(s.id), chosen.get(s.id)) for s in servers]
    here = {move.id for move in moves}
    gone = [
        move.to(Step.GONE, 'it has left the host', now)
        for move in window.moves.values()
        if move.is_here and move.id not in here
    ]
    round = window.round + 1
    parties = {
        move.project_id: Party(move.project_id in mandatory, round)
        for move in moves
    }
    why = f'{len(parties)} project(s) have {len(moves)} server(s) here'
    return replace(
        window.with_moves(*gone, *moves).after(Signal.NEXT, why, now),
        round=round,
        parties={**window.parties, **parties},
        wanted_groups=frozenset(),
        held_groups=groups_apart(moves),
        reply_at=terms.reply_deadline(now),
        actions_at=max(now, terms.maintenance_at),
    )


def groups_apart(moves: Collection[Move]) -> frozenset[str]:
    return frozenset(m.group for m in moves if m.group and m.apart)


def _move(server: Server, group: Group | None, action: Action | None) -> Move:
    return Move(
        server.id,
        server.name,
        server.project_id,
        group.id if group else None,
        bool(group and group.policy.endswith(ANTI_AFFINITY)),  # or soft-
        action,
    )


def own_servers(window: Window, project_id: str) -> list[Move]:
    return [m for m in window.moves.values() if m.project_id == project_id]


def replied(
    window: Window,
    project_id: str,
    answer: Answer,
    actions: Mapping[str, Action],
    remark: str,
) -> Window:
    """It takes the place of the project's earlier reply."""
    party = replace(window.parties[project_id], answer=answer, remark=remark)
    chosen = [
        replace(move, action=actions.get(move.id))
        for move in own_servers(window, project_id)
        if move.is_here
    ]
    parties = {**window.parties, project_id: party}
    return replace(window.with_moves(*chosen), parties=parties)


def weighed(
    window: Window,
    session: Session,
    untold: bool,
    up_since: datetime,
    now: datetime,
) -> Window:
    """If `untold`, the question may not have left: silence is no answer.

    Nor is it before `up_since`, when all of Doctor may have been down.
    """
    terms = session.terms
    assert window.reply_at and window.actions_at
    parties = {id: window.parties[id] for id in sorted(window.residents())}
    for id, party in parties.items():
        binding = party.mandatory or not terms.override_refusals
        if party.answer is Answer.REFUSED and binding:
            remark = f': {party.remark}' if party.remark else ''
            return window.failing(f'project {id} refuses{remark}', now)
    if session.is_paused:
        return window.waiting('the session is paused', now)
    silent = [id for id, party in parties.items() if party.answer is None]
    if silent and untold:
        waiting = window.waiting('waits for the notifier', now)
        return replace(waiting, stale=True)
    if window.stale:
        return window.starting_over('the projects are asked again', now)
    needed_time = timedelta(seconds=terms.reply_timeout / 2)
    if silent and needed_time and window.reply_at < up_since + needed_time:
        why = 'the projects are asked again after an outage of Doctor'
        return window.starting_over(why, now)
    if silent and now < window.reply_at:
        until = f'{window.reply_at:%F %T} UTC'
        return window.waiting(f'waits for replies until {until}', now)
    if needed := [id for id in silent if parties[id].mandatory]:
        why = f'no reply from {_some(needed)}, whose agreement is mandatory'
        return window.failing(why, now)
    if now < window.actions_at:
        return window.waiting('waits for the start time', now)
    return _agreed(window, terms, silent, now)


def _agreed(
    window: Window, terms: Terms, silent: Sequence[str], now: datetime
) -> Window:
    defaults = [
        replace(move, action=terms.default_action)
        for move in window.moves.values()
        if move.is_here and move.action is None
    ]
    why = 'no reply is outstanding'
    if silent:
        why = f'no reply from {_some(silent)}: {terms.default_action} is taken'
        if any(
            move.action not in (None, terms.default_action)
            for move in window.moves.values()
            if move.is_here and move.project_id in silent
        ):
            why += ' where nothing was chosen earlier'
    window = window.with_moves(*defaults).after(Signal.NEXT, why, now)
    if window.agreed_at:
        return window
    ends_at = terms.end_of_window(now)
    return replace(window, agreed_at=now, ends_at=ends_at, overdue=False)


def _some(project_ids: Sequence[str]) -> str:
    more = len(project_ids) - _NAMED
    named = f'project {", ".join(project_ids[:_NAMED])}'
    return f'{named} and {more} more' if more > 0 else named
