"""When the owners are told of a fault and its course. Never asks Nova."""

from collections.abc import Callable
from datetime import timedelta

import sqlalchemy as sa

from doctor.core import clock
from doctor.core.database import Transaction
from doctor.core.runtime import Runtime
from doctor.drivers.nova.notifications import ServerNews
from doctor.inspector import queries
from doctor.inspector.faults import store as fault_store
from doctor.inspector.faults.fault import DOWN, Fault, Note
from doctor.inspector.tables import faults
from doctor.inspector.telling import told
from doctor.inspector.telling.owed import Owed
from doctor.inspector.telling.publisher import Publisher
from doctor.inspector.telling.told import Heard
from doctor.inventory.server_map import ServerMap
from doctor.inventory.subjects import Rule, Scope, Subject, key_of

_SHORTCUT = 'by the shortcut'
_OPEN_AMONG = sa.select(faults.c.open_key).where(
    faults.c.open_key.in_(sa.bindparam('keys', expanding=True))
)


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
        self._loop = runtime.lookout.loop(
            'telling owners', self._look, self._interval, queries.OPEN_IDS
        )

    def start(self) -> None:
        self._loop.start()

    def stop(self) -> None:
        self._loop.stop()

    def wake(self, delay: float = 0) -> None:
        self._loop.wake(delay)

    def owed(
        self, connection: sa.Connection, fault: Fault, heard: Heard
    ) -> Owed:
        return Owed(connection, self._servers, fault, heard)

    def tell(
        self,
        tx: Transaction,
        fault: Fault,
        why: str,
        heard: Heard | None = None,
    ) -> list[Note]:
        """The bad news of a new or locked fault. `why` is for operators."""
        publisher = Publisher(self._outbox, tx, fault, heard)
        self._tell_bad_news(tx, publisher, why)
        return publisher.notes

    def catch_up(self, tx: Transaction, fault: Fault) -> None:
        """Tell, for a locked fault, whoever has not been told yet."""
        publisher = Publisher(self._outbox, tx, fault)
        owed = self.owed(tx.connection, fault, publisher.heard)
        if fault.state in DOWN:
            publisher.failed(owed.untold(), _SHORTCUT)
        publisher.released(owed.escapes())
        fault_store.add_notes(tx, fault, publisher.notes)

    def relay(self, news: ServerNews, notification_id: str) -> None:
        """Pass on what Nova's latest word of a server means for a fault."""
        server = news.server

        def tell_of_reset(tx: Transaction, publisher: Publisher) -> None:
            fault, heard = publisher.fault, publisher.heard
            if fault.state in DOWN and heard.untold(fault, [server]):
                waiting = self.owed(tx.connection, fault, heard).untold()
                publisher.failed(
                    [server],
                    "by Nova's word",
                    complete={s.id for s in waiting} <= {server.id},
                    old_state=news.old_state or server.state,
                    notification_id=notification_id,
                )

        def tell_of_start(_: Transaction, publisher: Publisher) -> None:
            heard = publisher.heard
            was_down = server.id in heard.down.keys() - heard.suspects
            if was_down and told.has_restarted(publisher.fault, server):
                publisher.released({server.id: 'rebooted'})

        if server.host and news.started:
            own = Rule(scope=Scope.SERVER), Subject(server_id=server.id)
            for key in self._open_among(server.host, key_of('', *own)):
                self._on_fault(key, tell_of_start)
        elif server.host and self._conservative and server.state == 'error':
            self._on_fault(server.host, tell_of_reset)

    def _open_among(self, *keys: str) -> list[str]:
        """Most servers start outside any fault, which needs no lock."""
        with self._db.read() as connection:
            found = set(connection.scalars(_OPEN_AMONG, {'keys': keys}))
        return [key for key in keys if key in found]

    def _look(self) -> float:
        """Find the news that no report and no notification has brought."""
        next_look, due = self._interval, []
        with self._db.read() as connection:
            for fault in filter(_has_servers, queries.open_faults(connection)):
                heard = queries.heard(connection, fault.id)
                owed = self.owed(connection, fault, heard)
                if (left := self._seconds_left_to_nova(fault)) > 0:
                    next_look = min(next_look, left)
                if (
                    owed.suspicion()
                    or owed.opening()
                    or (left <= 0 and owed.failures())
                    or owed.confirmation()
                    or owed.escapes()
                ):
                    due.append(fault.key)
        for key in due:
            self._on_fault(key, self._tell_what_is_owed)
        return next_look

    def _tell_what_is_owed(
        self, tx: Transaction, publisher: Publisher
    ) -> None:
        owed = self._tell_bad_news(tx, publisher, publisher.fault.reason)
        if owed.confirmation():
            publisher.confirmed()
        publisher.released(owed.escapes())

    def _tell_bad_news(
        self, tx: Transaction, publisher: Publisher, why: str
    ) -> Owed:
        fault = publisher.fault
        owed = self.owed(tx.connection, fault, publisher.heard)
        if owed.suspicion():
            publisher.suspected(owed.concerned(), why)
        if fault.state not in DOWN:
            return owed
        host_news = None
        if owed.opening():
            ids = [server.id for server in owed.concerned()]
            host_news = publisher.host_news(why, ids)
        if self._seconds_left_to_nova(fault) <= 0:
            publisher.failed(owed.untold(), _SHORTCUT, host_news=host_news)
        elif host_news:
            publisher.failed(
                [], _SHORTCUT, complete=False, host_news=host_news
            )
        return owed

    def _seconds_left_to_nova(self, fault: Fault) -> float:
        if not (self._head_start and fault.rule.is_outage):
            return 0
        left = fault.opened_at + self._head_start - clock.now()
        return left.total_seconds()

    def _on_fault(
        self, key: str, work: Callable[[Transaction, Publisher], None]
    ) -> None:
        def locked(tx: Transaction) -> None:
            if fault := fault_store.lock(tx, key):
                work(tx, publisher := Publisher(self._outbox, tx, fault))
                fault_store.add_notes(tx, fault, publisher.notes)

        self._db.write(locked)


def _has_servers(fault: Fault) -> bool:
    return fault.fails and fault.scope is not Scope.LINK
