"""Sending the news of a locked fault, and recording that it was sent."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from doctor.core import clock
from doctor.core.bus import Outbox
from doctor.core.database import Transaction
from doctor.inspector import queries, told
from doctor.inspector.fault import Fault, Note
from doctor.inspector.server_plan import Step
from doctor.inspector.tables import tellings
from doctor.inspector.told import Heard, Said, Telling
from doctor.inventory import queries as inventory
from doctor.inventory.model import Server
from doctor.messages import (
    FailedServer,
    FollowUp,
    HostNews,
    Outcome,
    ServersFailed,
)

_OUTCOMES: dict[Step, Outcome] = {
    Step.REBOOTED: 'rebooted',
    Step.STOPPED: 'stopped',
    Step.FAILED: 'failed',
}


class Herald:
    """For one transaction. Its `notes` are for the fault's timeline."""

    def __init__(
        self,
        outbox: Outbox,
        tx: Transaction,
        fault: Fault,
        heard: Heard | None = None,
    ) -> None:
        self.fault = fault
        self.heard = heard or queries.heard(tx.connection, fault.id)
        self.notes: list[Note] = []
        self._outbox = outbox
        self._tx = tx

    def failed(
        self,
        servers: Sequence[Server],
        how: str,
        *,
        complete: bool = True,
        host_news: HostNews | None = None,
        **novas_word: str,
    ) -> None:
        """A project gets its list only when the news is `complete`."""
        now = clock.now()
        log = [told.failed(now, servers)] if servers else []
        failed = [
            FailedServer.of(s).model_copy(update=novas_word) for s in servers
        ]
        listed = []
        if complete and (servers or self.heard.unlisted):
            log.append(Telling(now, Said.LISTED, []))
            earlier = sorted(self.heard.unlisted)
            listed = [self.heard.servers[id].server for id in earlier]
            listed += failed
        if not (log or host_news):
            return
        self._outbox.send_ahead(
            self._tx,
            ServersFailed(
                **self._facts(),
                servers=failed,
                listed=listed,
                host_news=host_news,
            ),
        )
        self._record(*log)
        if servers:
            only = servers[0].id if len(servers) == 1 else None
            detail = f'the owners of {len(servers)} server(s), {how}'
            self.notes.append(Note(now, 'told', detail, only))

    def confirmed(self) -> None:
        heard = self.heard
        down = [heard.servers[id].server for id in sorted(heard.unconfirmed)]
        detail = f'{self.fault.fenced_by} vouches that it is off'
        host_news = None if heard.confirmed else self._host_news(detail)
        self._record(Telling(clock.now(), Said.CONFIRMED, []))
        self._follow_up(
            stage='confirmed', servers=down, listed=down, host_news=host_news
        )

    def released(self, outcomes: Mapping[str, Outcome]) -> None:
        """The fault goes on, but is over for these servers."""
        if outcomes:
            self._release(outcomes, 'cleared')
        self.notes += [
            Note(clock.now(), 'released', f'it is over: {outcome}', id)
            for id, outcome in outcomes.items()
        ]

    def ended(self, still_down: Collection[str]) -> None:
        """A new fault has taken over the servers in `still_down`."""
        records = queries.affected(self._tx.connection, self.fault.id)
        on_host = inventory.servers(self._tx.connection, self.fault.host)
        in_error = {server.id for server in on_host if server.state == 'error'}
        outcomes: dict[str, Outcome] = {}
        for id in self.heard.down:
            done = _OUTCOMES.get(records[id].step) if id in records else None
            found: Outcome = 'failed' if id in in_error else 'left_alone'
            outcomes[id] = (
                'failed_again' if id in still_down else done or found
            )
        self._release(
            outcomes,
            'cleared' if self.fault.fenced_at else 'retracted',
            self._host_news(self.fault.reason),
        )

    def _release(
        self,
        outcomes: Mapping[str, Outcome],
        stage: str,
        host_news: HostNews | None = None,
    ) -> None:
        self._record(Telling(clock.now(), Said.RELEASED, [*outcomes.items()]))
        self._follow_up(
            stage=stage,
            servers=[
                self.heard.servers[id].server
                for id, outcome in outcomes.items()
                if outcome != 'failed_again'
            ],
            listed=self.heard.of_projects_done_with(outcomes),
            host_news=host_news,
        )

    def _follow_up(self, **news: Any) -> None:
        self._outbox.send(self._tx, FollowUp(**self._facts(), **news))

    def _record(self, *log: Telling) -> None:
        rows = []
        for telling in log:
            place = {'fault_id': self.fault.id, 'number': self.heard.count}
            rows.append(telling._asdict() | place)
            self.heard.add(telling)
        self._tx.insert(tellings, rows)

    def _facts(self) -> dict[str, Any]:
        fault = self.fault
        return {
            'fault_id': fault.id,
            'fault_type': fault.type,
            'opened_at': fault.opened_at,
            'at': clock.now(),
        }

    def _host_news(self, detail: str) -> HostNews:
        ids = list(self.heard.servers)
        return HostNews(host=self.fault.host, detail=detail, server_ids=ids)
