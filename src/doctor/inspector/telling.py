"""When the owners are told of a fault and its course. Never asks Nova."""

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta

from doctor.core import clock
from doctor.core.database import Transaction
from doctor.core.loop import Loop
from doctor.core.runtime import Runtime
from doctor.drivers.nova_notifications import ServerNews
from doctor.inspector import ledger, queries, told
from doctor.inspector.fault import DOWN, Fault, Note, State
from doctor.inspector.herald import Herald
from doctor.inspector.server_plan import may_be_running
from doctor.inspector.told import Heard
from doctor.inventory.model import Server
from doctor.inventory.server_map import ServerMap
from doctor.messages import HostNews, Outcome

# How long after a host's death Nova may still record what happened before it.
_NEWS_DELAY = timedelta(seconds=2)
_SHORTCUT = 'by the shortcut'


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
        self._interval: float = min(options.poll_interval, 1)
        self._loop = Loop('telling owners', self._look, self._interval)

    def start(self) -> None:
        self._loop.start()

    def stop(self) -> None:
        self._loop.stop()

    def wake(self, delay: float = 0) -> None:
        self._loop.wake(delay)

    def running_on(
        self, host: str, known_by: datetime | None = None
    ) -> list[Server]:
        return [
            server
            for server in filter(may_be_running, self._servers.on_host(host))
            if known_by is None or server.updated_at <= known_by
        ]

    def announce(
        self,
        tx: Transaction,
        fault: Fault,
        servers: Sequence[Server],
        witness: str,
    ) -> list[Note]:
        """The first news of a new fault, in the transaction that opens it."""
        host_news = HostNews(
            host=fault.host,
            detail=f'{witness} says that it is down',
            server_ids=[server.id for server in servers],
        )
        at_once = servers if self._seconds_left_to_nova(fault) <= 0 else []
        herald = Herald(self._outbox, tx, fault, Heard())
        herald.failed(at_once, _SHORTCUT, host_news=host_news)
        return herald.notes

    def catch_up(self, tx: Transaction, fault: Fault) -> None:
        """Tell, for a locked fault, whoever has not been told yet."""
        self._speak(tx, fault, self._tell_untold)

    def relay(self, news: ServerNews, notification_id: str) -> None:
        """Pass on what Nova's latest word of a server means for a fault."""
        server = news.server

        def tell_of_reset(herald: Herald) -> None:
            fault, heard = herald.fault, herald.heard
            if fault.state in DOWN and heard.untold(fault, [server]):
                waiting = {s.id for s in self._untold(fault, heard)}
                herald.failed(
                    [server],
                    "by Nova's word",
                    complete=waiting <= {server.id},
                    old_state=news.old_state or server.state,
                    notification_id=notification_id,
                )

        def tell_of_start(herald: Herald) -> None:
            was_down = server.id in herald.heard.down
            if was_down and told.has_restarted(herald.fault, server):
                herald.released({server.id: 'rebooted'})

        if server.host and news.started:
            self._on_fault_of(server.host, tell_of_start)
        elif server.host and self._conservative and server.state == 'error':
            self._on_fault_of(server.host, tell_of_reset)

    def _look(self) -> float:
        """Find the news that no report and no notification has brought."""
        with self._db.read() as connection:
            faults = [
                (fault, queries.heard(connection, fault.id))
                for fault in queries.open_faults(connection)
            ]
        next_look = self._interval
        for fault, heard in faults:
            if (left := self._seconds_left_to_nova(fault)) > 0:
                next_look = min(next_look, left)
            if (
                self._owes_failures(fault, heard)
                or self._owes_confirmation(fault, heard)
                or self._escapes(fault, heard)
            ):
                self._on_fault_of(fault.host, self._tell_what_is_owed)
        return next_look

    def _tell_what_is_owed(self, herald: Herald) -> None:
        fault, heard = herald.fault, herald.heard
        if self._owes_failures(fault, heard):
            self._tell_untold(herald)
        if self._owes_confirmation(fault, heard):
            herald.confirmed()
        herald.released(self._escapes(fault, heard))

    def _tell_untold(self, herald: Herald) -> None:
        herald.failed(self._untold(herald.fault, herald.heard), _SHORTCUT)

    def _owes_failures(self, fault: Fault, heard: Heard) -> bool:
        """Of servers that Nova did not announce, or the map learnt late."""
        due = fault.state in DOWN and self._seconds_left_to_nova(fault) <= 0
        return due and bool(heard.unlisted or self._untold(fault, heard))

    def _owes_confirmation(self, fault: Fault, heard: Heard) -> bool:
        all_know = heard.confirmed and not heard.unconfirmed
        if all_know or not told.is_confirmed(fault):
            return False
        return not self._untold(fault, heard)  # the failures come first

    def _untold(self, fault: Fault, heard: Heard) -> list[Server]:
        # A server that was booted well after the report shows only that the
        # report may be wrong.
        fenced = fault.state is State.FENCED
        known_by = None if fenced else fault.last_down_at + _NEWS_DELAY
        return heard.untold(fault, self.running_on(fault.host, known_by))

    def _escapes(self, fault: Fault, heard: Heard) -> dict[str, Outcome]:
        outcomes = {
            id: told.escape(
                fault,
                entry,
                self._servers.get(id),
                self._servers.was_deleted(id),
            )
            for id, entry in heard.down.items()
        }
        return {id: outcome for id, outcome in outcomes.items() if outcome}

    def _seconds_left_to_nova(self, fault: Fault) -> float:
        if not self._head_start:
            return 0
        left = fault.opened_at + self._head_start - clock.now()
        return left.total_seconds()

    def _on_fault_of(self, host: str, work: Callable[[Herald], None]) -> None:
        def locked(tx: Transaction) -> None:
            if fault := ledger.lock(tx, host):
                self._speak(tx, fault, work)

        self._db.write(locked)

    def _speak(
        self, tx: Transaction, fault: Fault, work: Callable[[Herald], None]
    ) -> None:
        work(herald := Herald(self._outbox, tx, fault))
        ledger.add_notes(tx, fault, herald.notes)
