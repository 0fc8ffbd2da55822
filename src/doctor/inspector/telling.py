"""Telling the owners: once for each server and fault, and without Nova."""

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta

from doctor.core import clock
from doctor.core.database import Transaction
from doctor.core.loop import Loop
from doctor.core.runtime import Runtime
from doctor.drivers.nova_notifications import ServerNews
from doctor.inspector import ledger, queries
from doctor.inspector.fault import DOWN, Fault, Note, State
from doctor.inspector.server_plan import may_be_running
from doctor.inspector.tables import tellings
from doctor.inventory.server_map import ServerMap
from doctor.messages import FailedServer, ServersFailed

# How long after a host's death Nova may still record what happened before it.
_NEWS_DELAY = timedelta(seconds=2)


class Teller:
    def __init__(self, runtime: Runtime, servers: ServerMap) -> None:
        options = runtime.conf.inspector
        self._db = runtime.db
        self._outbox = runtime.outbox
        self._servers = servers
        self._conservative = options.notification.lower() == 'conservative'
        self._head_start = timedelta(
            seconds=options.conservative_timeout if self._conservative else 0
        )
        self._loop = Loop('telling owners', self._tell_the_rest, interval=1)

    def start(self) -> None:
        self._loop.start()

    def stop(self) -> None:
        self._loop.stop()

    def wake(self) -> None:
        self._loop.wake()

    def running_on(
        self, host: str, known_by: datetime | None = None
    ) -> list[FailedServer]:
        return [
            FailedServer.of(server)
            for server in filter(may_be_running, self._servers.on_host(host))
            if known_by is None or server.updated_at <= known_by
        ]

    def announce(
        self,
        tx: Transaction,
        fault: Fault,
        servers: Sequence[FailedServer],
    ) -> list[Note]:
        """The first news of a new fault, in the transaction that opens it."""
        if self._seconds_left_to_nova(fault) > 0:
            tx.after_commit(self.wake)
            return []
        return self._tell(tx, fault, servers, 'by the shortcut')

    def catch_up(self, tx: Transaction, fault: Fault) -> None:
        """Tell, for a locked fault, whoever has not been told yet."""
        self._tell_untold(tx, fault, self._victims(fault), 'by the shortcut')

    def relay(self, news: ServerNews, notification_id: str) -> None:
        """In conservative mode, pass on Nova's own word of a reset."""
        server = news.server
        if not (
            self._conservative and server.state == 'error' and server.host
        ):
            return
        failed = FailedServer.of(server).model_copy(
            update={
                'old_state': news.old_state or server.state,
                'notification_id': notification_id,
            }
        )
        self._while_down(
            server.host,
            lambda tx, f: self._tell_untold(tx, f, [failed], "by Nova's word"),
        )

    def _tell_the_rest(self) -> float:
        """Servers that Nova did not announce, or that the map learnt late."""
        with self._db.read() as connection:
            down = [
                f for f in queries.open_faults(connection) if f.state in DOWN
            ]
            told = {f.id: queries.told(connection, f.id) for f in down}
        next_look = 1.0
        for fault in down:
            if (left := self._seconds_left_to_nova(fault)) > 0:
                next_look = min(next_look, left)
            elif any(s.id not in told[fault.id] for s in self._victims(fault)):
                self._while_down(fault.host, self.catch_up)
        return next_look

    def _victims(self, fault: Fault) -> list[FailedServer]:
        if fault.state is State.FENCED:
            return self.running_on(fault.host)
        # A server that was booted well after the report shows only that the
        # report may be wrong.
        return self.running_on(fault.host, fault.last_down_at + _NEWS_DELAY)

    def _seconds_left_to_nova(self, fault: Fault) -> float:
        if not self._head_start:
            return 0
        left = fault.opened_at + self._head_start - clock.now()
        return left.total_seconds()

    def _while_down(
        self, host: str, work: Callable[[Transaction, Fault], None]
    ) -> None:
        def locked(tx: Transaction) -> None:
            fault = ledger.lock(tx, host)
            if fault and fault.state in DOWN:
                work(tx, fault)

        self._db.write(locked)

    def _tell_untold(
        self,
        tx: Transaction,
        fault: Fault,
        servers: Sequence[FailedServer],
        how: str,
    ) -> None:
        told = queries.told(tx.connection, fault.id)
        untold = [server for server in servers if server.id not in told]
        ledger.add_notes(tx, fault, self._tell(tx, fault, untold, how))

    def _tell(
        self,
        tx: Transaction,
        fault: Fault,
        servers: Sequence[FailedServer],
        how: str,
    ) -> list[Note]:
        if not servers:
            return []
        now = clock.now()
        self._outbox.send(
            tx, ServersFailed(fault_id=fault.id, at=now, servers=list(servers))
        )
        names = [[s.id, s.name, s.project_id] for s in servers]
        tx.insert(
            tellings, [{'fault_id': fault.id, 'at': now, 'servers': names}]
        )
        only = servers[0].id if len(servers) == 1 else None
        detail = f'the owners of {len(servers)} server(s), {how}'
        return [Note(now, 'told', detail, only)]
