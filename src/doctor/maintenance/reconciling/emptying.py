"""Carrying out the actions that were agreed for a host's servers."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from doctor.core import clock
from doctor.drivers.errors import RefusedError
from doctor.drivers.nova import Nova
from doctor.drivers.nova.moves import Moves, Progress
from doctor.drivers.nova.rooms import Rooms
from doctor.inventory.model import Server
from doctor.inventory.room import AFFINITY, ANTI_AFFINITY
from doctor.maintenance.reconciling.turn import Turn
from doctor.maintenance.rules import agreement, move
from doctor.maintenance.rules.move import Move, Patience, Step
from doctor.maintenance.rules.terms import Action

_NAMED = 5


class Emptying:
    def __init__(
        self,
        nova: Nova,
        moves: Moves,
        rooms: Rooms,
        patience: Patience,
        max_parallel: int,
    ) -> None:
        self._nova = nova
        self._moves = moves
        self._rooms = rooms
        self._patience = patience
        self._max_parallel = max_parallel

    def advance(self, turn: Turn) -> bool:
        """Say whether every action has been carried out."""
        self.follow(turn)
        if self._has_failed(turn):
            return False
        if turn.window.stale:
            if not (turn.session.is_paused or turn.window.in_flight):
                why = 'the projects are asked again'
                turn.decide(turn.window.starting_over(why, clock.now()))
            return False
        if _waiting(turn) and len(turn.window.in_flight) < self._max_parallel:
            here = self._prepare(turn)
            if self._has_failed(turn) or not self._has_room(turn, here):
                return False
            self._start(turn)
        return not (_waiting(turn) or turn.window.in_flight) and all(
            each.step is not Step.FAILED for each in turn.window.moves.values()
        )

    def follow(self, turn: Turn) -> None:
        """See the moves in flight through, and start none."""
        for each in turn.window.in_flight:
            record = move.own_record(each, self._moves.migrations(each.id))
            server = self._nova.get_server(each.id)
            host, now = turn.window.host, clock.now()
            each = move.followed(
                each, record, server, host, self._patience, now
            )
            failed = record and record.progress is Progress.FAILED
            if failed and (why := self._moves.why_failed(each.id)):
                each = replace(each, reason=f'{each.reason}: {why}')
            turn.record(turn.window.with_moves(each))
            if each.step is Step.TO_CONFIRM:
                turn.record(turn.window.with_moves(move.confirming(each, now)))
                _call(turn, self._moves.confirm, each.id)

    def _has_failed(self, turn: Turn) -> bool:
        for each in turn.window.moves.values():
            if each.step is Step.FAILED:
                why = f'server {each.id}: {each.reason}'
                turn.decide(turn.window.failing(why, clock.now()))
                return True
        return False

    def _prepare(self, turn: Turn) -> dict[str, Server]:
        host, allowed = turn.window.host, turn.session.terms.allowed_actions
        here = {server.id: server for server in self._nova.list_servers(host)}
        prepared, now = [], clock.now()
        for each in _waiting(turn):
            # Absence from a list proves nothing.
            server = here.get(each.id) or self._nova.get_server(each.id)
            if server and server.host == host:
                here[server.id] = server
                each = move.prepared(
                    each, server, allowed, self._patience, now
                )
            else:
                each = each.to(Step.GONE, 'it has left the host', now)
            prepared.append(each)
        turn.decide(turn.window.with_moves(*prepared))
        return here

    def _has_room(self, turn: Turn, here: Mapping[str, Server]) -> bool:
        if turn.window.has_room:
            return True
        leaving = [m for m in _waiting(turn) if m.action != Action.OWN_ACTION]
        groups = self._moves.groups_of(m.id for m in leaving if m.group)
        members = (
            here.get(id) or self._nova.get_server(id)
            for group in groups
            if group.policy in (AFFINITY, ANTI_AFFINITY)
            for id in group.members
        )
        misfits = self._rooms.misfits(
            [here[each.id] for each in leaving],
            [turn.window.host],
            groups,
            {server.id: server.host for server in members if server},
        )
        if misfits:
            ids = ', '.join(server.id for server in misfits[:_NAMED])
            why = f'{len(misfits)} server(s) fit on no other host: {ids}'
            turn.decide(turn.window.failing(why, clock.now()))
        else:
            turn.decide(replace(turn.window, has_room=True))
        return not misfits

    def _start(self, turn: Turn) -> None:
        for each in _waiting(turn):
            in_flight = turn.window.in_flight
            if len(in_flight) >= self._max_parallel:
                return
            if each.reason or each.group in agreement.groups_apart(in_flight):
                continue
            records = self._moves.migrations(each.id)
            intent = move.calling(each, records, clock.now())
            turn.decide(turn.window.with_moves(intent))
            live = each.taken is Action.LIVE_MIGRATE
            start = self._moves.live_migrate if live else self._moves.migrate
            _call(turn, start, each.id)


def _waiting(turn: Turn) -> list[Move]:
    return [m for m in turn.window.moves.values() if m.step is Step.WAITING]


def _call(turn: Turn, call: Callable[[str], None], server_id: str) -> None:
    try:
        call(server_id)
    except RefusedError as error:
        refused = turn.window.moves[server_id]
        again = move.without_effect(refused, str(error), clock.now())
        turn.record(turn.window.with_moves(again))
