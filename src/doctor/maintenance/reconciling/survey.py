"""Looking at a host: before its projects are asked, and before the work."""

from collections.abc import Collection
from dataclasses import replace
from datetime import timedelta

from doctor.core import clock
from doctor.drivers.keystone import Keystone
from doctor.drivers.nova import Nova
from doctor.drivers.nova.moves import Moves, Progress
from doctor.maintenance.reconciling.turn import Turn
from doctor.maintenance.rules import agreement
from doctor.maintenance.rules.move import is_busy, may_stay
from doctor.maintenance.store import GroupHeldError

_RECENT = timedelta(days=1)


class Survey:
    def __init__(
        self,
        nova: Nova,
        moves: Moves,
        keystone: Keystone,
        mandatory_role: str | None,
        patience: timedelta,
    ) -> None:
        self._nova = nova
        self._moves = moves
        self._keystone = keystone
        self._mandatory_role = mandatory_role
        self._patience = patience

    def ask(self, turn: Turn) -> None:
        window, now = turn.window, clock.now()
        if turn.session.is_paused:
            return turn.decide(window.waiting('the session is paused', now))
        if holder := turn.holder_of(window.wanted_groups):
            why = f'waits for {holder}, which shares an anti-affinity group'
            return turn.decide(window.waiting(why, now))
        # First, as it fails where the list would be empty: in a dead cell.
        service = self._nova.get_service(window.host)
        if not (service and service.disabled):
            return turn.decide(window.starting_over('it is enabled', now))
        servers = list(self._nova.list_servers(window.host))
        if servers and not service.up:
            return turn.decide(window.failing('Nova has the host down', now))
        asked = agreement.asked(
            window,
            turn.session.terms,
            servers,
            self._moves.groups_of(server.id for server in servers),
            self._mandatory({server.project_id for server in servers}),
            clock.now(),
        )
        try:
            turn.decide(asked)
        except GroupHeldError:
            turn.decide(replace(window, wanted_groups=asked.held_groups))

    def is_ready(self, turn: Turn) -> bool:
        """Whether the work would hurt nobody but those who know of it."""
        window, now = turn.window, clock.now()
        service = self._nova.get_service(window.host)
        # Before the list, in which a move that ends meanwhile will show.
        obstacle = self._obstacle(turn)
        unasked = [
            server
            for server in self._nova.list_servers(window.host)
            if not may_stay(window.moves.get(server.id), server)
        ]
        if not (service and service.disabled):
            turn.decide(window.starting_over('it is enabled', now))
        elif obstacle:
            turn.decide(window.waiting_for(obstacle, self._patience, now))
        elif unasked:
            why = f'{len(unasked)} more server(s) have arrived or started'
            turn.decide(window.starting_over(why, now))
        else:
            return True
        return False

    def _obstacle(self, turn: Turn) -> str | None:
        # A suspension does not cover a fault that is open already.
        for fault in turn.faults:
            if fault.is_outage and not fault.is_silenced:
                return f'the end of fault {fault.id}'
        since = clock.now() - _RECENT
        for record in self._moves.migrations_at(turn.window.host, since):
            if record.progress in (Progress.RUNNING, Progress.TO_CONFIRM):
                # Nova leaves some records unfinished for good.
                server = self._nova.get_server(record.server_id)
                if server and is_busy(server):
                    return f'the {record.kind} of server {server.id}'
        return None

    def _mandatory(self, projects: Collection[str]) -> list[str]:
        if not (self._mandatory_role and projects):
            return []
        role = self._keystone.role_id(self._mandatory_role)
        return [id for id in projects if self._keystone.is_held(role, id)]
