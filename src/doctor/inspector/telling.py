"""Telling the owners: once for each server and fault, and without Nova."""

from collections.abc import Collection, Sequence
from datetime import timedelta

from doctor.core import clock
from doctor.core.database import Transaction
from doctor.core.loop import Loop
from doctor.core.runtime import Runtime
from doctor.drivers.nova_notifications import ServerNews
from doctor.inspector import ledger, queries
from doctor.inspector.fault import DOWN, Fault, Note
from doctor.inspector.server_plan import may_be_running
from doctor.inspector.tables import tellings
from doctor.inventory.server_map import ServerMap
from doctor.messages import FailedServer, ServersFailed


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

    def running_on(self, host: str) -> list[FailedServer]:
        running = filter(may_be_running, self._servers.on_host(host))
        return [FailedServer.of(server) for server in running]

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

    def relay(self, news: ServerNews, notification_id: str) -> None:
        """In conservative mode, pass on Nova's own word of a reset."""
        server = news.server
        if self._conservative and server.state == 'error' and server.host:
            failed = FailedServer.of(server).model_copy(
                update={
                    'old_state': news.old_state or server.state,
                    'notification_id': notification_id,
                }
            )
            self._tell_unless_told(server.host, [failed], "by Nova's word")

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
            elif untold := _untold(
                self.running_on(fault.host), told[fault.id]
            ):
                self._tell_unless_told(fault.host, untold, 'by the shortcut')
        return next_look

    def _seconds_left_to_nova(self, fault: Fault) -> float:
        if not self._head_start:
            return 0
        return (
            fault.opened_at + self._head_start - clock.now()
        ).total_seconds()

    def _tell_unless_told(
        self, host: str, servers: Sequence[FailedServer], how: str
    ) -> None:
        def work(tx: Transaction) -> None:
            fault = ledger.lock(tx, host)
            if fault and fault.state in DOWN:
                untold = _untold(
                    servers, queries.told(tx.connection, fault.id)
                )
                ledger.add_notes(tx, fault, self._tell(tx, fault, untold, how))

        self._db.write(work)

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


def _untold(
    servers: Sequence[FailedServer], told: Collection[str]
) -> list[FailedServer]:
    return [server for server in servers if server.id not in told]
