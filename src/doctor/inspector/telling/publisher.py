"""Sending the news of a locked fault, and recording that it was sent."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from doctor.core import clock
from doctor.core.bus import Outbox
from doctor.core.database import Transaction
from doctor.inspector import queries
from doctor.inspector.faults.fault import Fault, Note
from doctor.inspector.recovery.server_plan import Step
from doctor.inspector.tables import tellings
from doctor.inspector.telling import told
from doctor.inspector.telling.told import Heard, Said, Telling
from doctor.inventory import queries as inventory
from doctor.inventory.model import Server
from doctor.inventory.subjects import Scope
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


class Publisher:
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
        self._is_domain = fault.scope is Scope.DOMAIN

    def suspected(self, servers: Sequence[Server], detail: str) -> None:
        now = clock.now()
        self._record(told.telling(now, Said.SUSPECTED, servers))
        named = [self.heard.suspects[server.id].server for server in servers]
        self._follow_up(
            stage='suspected',
            servers=named,
            listed=named,
            host_news=self.host_news(detail, [s.id for s in servers]),
        )
        if servers:
            detail = f'the owners of {len(servers)} server(s), of a suspicion'
            self.notes.append(Note(now, 'told', detail))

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
        log = [told.telling(now, Said.FAILED, servers)] if servers else []
        failed = [FailedServer.of(s) for s in servers]
        if novas_word:
            failed = [each.model_copy(update=novas_word) for each in failed]
        listed = []
        if complete and (servers or self.heard.unlisted):
            log.append(Telling(now, Said.LISTED, []))
            earlier = sorted(self.heard.unlisted)
            listed = [self.heard.servers[id].server for id in earlier]
            listed += failed
        if host_news:
            log.append(Telling(now, Said.OPENED, []))
        if not log:
            return
        news = self._share(servers=failed, listed=listed, host_news=host_news)
        # A domain's transaction goes on for all its hosts.
        is_last = not (self.fault.part_of or self._is_domain)
        send = self._outbox.send_ahead if is_last else self._outbox.send
        send(self._tx, ServersFailed(**news))
        self._record(*log)
        if servers:
            only = servers[0].id if len(servers) == 1 else None
            detail = f'the owners of {len(servers)} server(s), {how}'
            self.notes.append(Note(now, 'told', detail, only))

    def confirmed(self) -> None:
        heard = self.heard
        down = [heard.servers[id].server for id in sorted(heard.unconfirmed)]
        detail = f'{self.fault.fenced_by} vouches that it is off'
        host_news = None if heard.confirmed else self.host_news(detail)
        self._record(Telling(clock.now(), Said.CONFIRMED, []))
        self._follow_up(
            stage='confirmed', servers=down, listed=down, host_news=host_news
        )

    def released(self, outcomes: Mapping[str, Outcome]) -> None:
        """The fault goes on, but is over for these servers."""
        if not outcomes:
            return
        if self._is_domain:  # its hosts' faults have the notes
            self._release(outcomes, self._last_stage())
            return
        self._release(outcomes, 'cleared')
        self.notes += [
            Note(clock.now(), 'released', f'it is over: {outcome}', id)
            for id, outcome in outcomes.items()
        ]

    def ended(self, still_down: Collection[str]) -> None:
        """A new fault has taken over the servers in `still_down`."""
        if not self.heard.count:
            return  # nobody has heard of it
        connection = self._tx.connection
        records = queries.affected(connection, self.fault.id)
        states = inventory.states(connection, self.heard.down)
        in_error = {id for id in states if states[id] == 'error'}
        outcomes: dict[str, Outcome] = {}
        for id in self.heard.down:
            done = _OUTCOMES.get(records[id].step) if id in records else None
            found: Outcome = 'failed' if id in in_error else 'left_alone'
            outcomes[id] = (
                'failed_again' if id in still_down else done or found
            )
        self._release(
            outcomes,
            self._last_stage(),
            self.host_news(self.fault.reason),
        )

    def host_news(self, detail: str, ids: list[str] | None = None) -> HostNews:
        return HostNews(
            subject=self.fault.subject,
            rule=self.fault.rule,
            detail=detail,
            server_ids=list(self.heard.servers) if ids is None else ids,
        )

    def _last_stage(self) -> str:
        """Only a fence shows that a silent host was down."""
        real = self.fault.established
        if self.fault.rule.is_outage:
            real = bool(self.fault.fenced_at)
        elif self._is_domain and self.fault.fails:
            members = queries.members(self._tx.connection, self.fault.id)
            real = any(m.fenced_at and not m.folded_late for m in members)
        return 'cleared' if real else 'retracted'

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
        self._outbox.send(self._tx, FollowUp(**self._share(**news)))

    def _record(self, *log: Telling) -> None:
        rows = []
        for telling in log:
            place = {'fault_id': self.fault.id, 'number': self.heard.count}
            rows.append(telling._asdict() | place)
            self.heard.add(telling)
        self._tx.insert(tellings, rows)

    def _share(self, **news: Any) -> dict[str, Any]:
        """A domain's fault tells the projects, and its hosts' the servers."""
        fault = self.fault
        if self._is_domain:
            news['servers'] = []
        elif fault.told_as != fault.id and news.get('stage') != 'confirmed':
            news['listed'] = []
        return news | {
            'fault_id': fault.told_as,
            'fault_type': fault.type,
            'opened_at': fault.opened_at,
            'at': clock.now(),
        }
