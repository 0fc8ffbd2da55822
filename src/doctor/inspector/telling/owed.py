"""What a fault's owners have yet to hear, by the map. It writes nothing."""

from collections.abc import Iterable
from datetime import timedelta

import sqlalchemy as sa

from doctor.inspector import queries
from doctor.inspector.faults.fault import DOWN, Fault, State
from doctor.inspector.recovery.server_plan import may_be_running
from doctor.inspector.telling import told
from doctor.inspector.telling.told import Heard
from doctor.inventory.model import Server
from doctor.inventory.server_map import ServerMap
from doctor.inventory.subjects import Scope
from doctor.messages import Outcome

# How long after a host's death Nova may still record what happened before it.
_NEWS_DELAY = timedelta(seconds=2)


class Owed:
    def __init__(
        self,
        connection: sa.Connection,
        servers: ServerMap,
        fault: Fault,
        heard: Heard,
    ) -> None:
        self._connection = connection
        self._servers = servers
        self._fault = fault
        self._heard = heard
        self._members: list[Fault] = []
        if fault.scope is Scope.DOMAIN:
            members = queries.members(connection, fault.id)
            self._members = [m for m in members if not m.folded_late]

    def concerned(self) -> list[Server]:
        fault = self._fault
        servers: Iterable[Server | None] = []
        if fault.rule.is_outage:
            servers = self._servers.on_host(fault.host)
        elif fault.scope is Scope.SERVER and fault.fails:
            server = self._servers.get(fault.subject.server_id)
            servers = [server] if server and server.host == fault.host else []
        elif fault.scope is Scope.DOMAIN:
            hosts = {m.host for m in self._members if m.closed_at is None}
            servers = [s for h in hosts for s in self._servers.on_host(h)]
        return [s for s in servers if s and may_be_running(s)]

    def suspicion(self) -> bool:
        suspected = self._fault.state is State.SUSPECTED
        return suspected and not self._heard.suspected

    def opening(self) -> bool:
        return self._fault.state in DOWN and not self._heard.opened

    def untold(self) -> list[Server]:
        fault, servers = self._fault, self.concerned()
        if self._heard.opened and fault.state is not State.FENCED:
            # A server that was booted well after the report shows only that
            # the report may be wrong.
            known_by = fault.last_down_at + _NEWS_DELAY
            servers = [s for s in servers if s.updated_at <= known_by]
        return self._heard.untold(fault, servers)

    def failures(self) -> bool:
        """Of servers that Nova did not announce, or the map learnt late."""
        down = self._fault.state in DOWN
        return down and bool(self._heard.unlisted or self.untold())

    def confirmation(self) -> bool:
        all_know = self._heard.confirmed and not self._heard.unconfirmed
        if all_know or not told.is_confirmed(self._fault):
            return False
        return not self.untold()  # the failures come first

    def escapes(self) -> dict[str, Outcome]:
        if self._members:
            return self._released_by_members()
        outcomes = {
            id: told.escape(
                self._fault,
                entry,
                self._servers.get(id),
                self._servers.was_deleted(id),
            )
            for id, entry in self._heard.down.items()
            if id not in self._heard.suspects
        }
        return {id: outcome for id, outcome in outcomes.items() if outcome}

    def _released_by_members(self) -> dict[str, Outcome]:
        latest: dict[str, told.Told] = {}
        for member in self._members:
            latest |= queries.heard(self._connection, member.id).servers
        return {
            id: outcome
            for id in self._heard.down.keys() - self._heard.suspects
            if id in latest and (outcome := latest[id].server.outcome)
        }
