"""The hot path: from a report to its fault, in one transaction."""

import logging
import uuid
from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta

from doctor.core import clock
from doctor.core.database import LostRaceError, Transaction
from doctor.core.metrics import Stage, Stopwatch
from doctor.core.runtime import Runtime
from doctor.inspector import queries
from doctor.inspector.faults import evidence, folding, testimony
from doctor.inspector.faults import store as fault_store
from doctor.inspector.faults.fault import DOWN, Fault, Signal, State
from doctor.inspector.faults.voices import Everyone
from doctor.inspector.links.service import Links
from doctor.inspector.recovery.server_plan import TO_REVIVE, Affected, Step
from doctor.inspector.silences import queries as silences
from doctor.inspector.telling.teller import Teller
from doctor.inspector.telling.told import Heard
from doctor.inventory.subjects import Scope, key_of
from doctor.messages import Reported

LOG = logging.getLogger(__name__)

# Seconds for which the alarms have the processors before slow work starts.
_HEAD_START = 0.1


class ReportHandler:
    def __init__(
        self,
        runtime: Runtime,
        teller: Teller,
        links: Links,
        wake: Callable[[str, float], None],
    ) -> None:
        self._faults = fault_store.FaultStore(runtime.outbox)
        self._quiet = timedelta(seconds=runtime.conf.inspector.quiet_period)
        self._teller = teller
        self._links = links
        self._wake = wake
        self._stopwatch = Stopwatch(Stage.INSPECT)

    def handle(self, tx: Transaction, report: Reported) -> None:
        if report.subject.ports and report.status == 'up':
            for key, part in _by_fault_of_its_ports(tx, report).items():
                self._handle(tx, key, part)
        self._handle(tx, report.key, report)
        tx.after_commit(lambda: self._stopwatch.record(report.received_at))

    def unsilence(self, tx: Transaction, fault: Fault) -> None:
        """Let a locked fault take its course."""
        everyone = testimony.about(tx.connection, fault.key)
        changed = evidence.unsilenced(fault, everyone, clock.now())
        word = folding.word_of(changed, changed.last_down_at)
        self._save(tx, fault, changed, word, 'its silence has ended')

    def _handle(
        self,
        tx: Transaction,
        key: str,
        report: Reported,
        domain: Fault | None = None,
    ) -> None:
        """`domain` is the fault in whose name `report` was made."""
        fault = fault_store.lock(tx, key)
        before = testimony.about(tx.connection, key)
        if fault and fault.state is not State.RESTORING:
            self._add_to(tx, fault, report, before, domain)
        elif evidence.opens_a_fault(report, before, fault):
            self._open(tx, report, before, fault, domain)
        elif fault is None and fault_store.lock(tx, key):
            raise LostRaceError  # another replica has opened it meanwhile
        elif report.status == 'down':
            LOG.info(
                'Report %s was overtaken by a later one', report.report_id
            )
        testimony.add(tx, key, report, before)  # last, as the news goes ahead

    def _add_to(
        self,
        tx: Transaction,
        fault: Fault,
        report: Reported,
        before: Everyone,
        domain: Fault | None,
    ) -> None:
        now = clock.now()
        changed = evidence.reported(fault, report, before, now, self._quiet)
        changed = folding.alone_if_worse(fault, changed, domain)
        if domain and report.status != 'up':
            changed = folding.folded(changed, domain, now, late=True)
        word = folding.passed_on(changed, report)
        self._save(tx, fault, changed, word, _why(report))

    def _save(
        self,
        tx: Transaction,
        fault: Fault,
        changed: Fault,
        word: Reported | None,
        why: str,
    ) -> None:
        if fault.state in DOWN and changed.state not in DOWN:
            self._teller.catch_up(tx, fault)  # it is the last chance
        is_news = (changed.state, changed.subject) != (
            fault.state,
            fault.subject,
        )
        if is_news:
            tx.after_commit(lambda: self._wake(fault.host, _HEAD_START))
        # A server may have run again since, and a domain have gained hosts.
        if is_news or fault.scope in (Scope.SERVER, Scope.DOMAIN):
            heard = _still_known(tx, fault, changed)
            changed = self._spread(tx, changed, word, why, heard)
        self._faults.save(tx, changed)

    def _open(
        self,
        tx: Transaction,
        report: Reported,
        before: Everyone,
        earlier: Fault | None,
        domain: Fault | None,
    ) -> None:
        now, connection = clock.now(), tx.connection
        fault = evidence.opened(str(uuid.uuid4()), report, earlier)
        servers = self._teller.owed(connection, fault, Heard()).concerned()
        detail = f'{len(servers)} server(s) affected' if servers else None
        fault = fault.noting(now, 'opened', detail or str(fault.subject))
        # What is left of an earlier fault must be seen through.
        silence = (
            None if earlier else silences.covering(connection, fault, now)
        )
        if silence:
            fault = evidence.silenced(fault, str(silence), now)
        if domain:
            fault = folding.folded(fault, domain, now, late=bool(silence))
        elif found := folding.domain_still_down(connection, before):
            fault = folding.folded(fault, found, now, late=True)
        fault = evidence.reported(fault, report, before, now, self._quiet)
        if earlier:
            fault_store.add_servers(tx, fault, _still_in_error(tx, earlier))
            detail = f'the host failed again; fault {fault.id} takes over'
            ended = earlier.after(Signal.ENDED, now, 'cleared', detail)
            self._faults.save(tx, ended, still_down={s.id for s in servers})
        word = folding.passed_on(fault, report)
        fault_store.insert(
            tx, self._spread(tx, fault, word, _why(report), Heard())
        )
        tx.after_commit(lambda: self._wake(fault.host, _HEAD_START))

    def _spread(
        self,
        tx: Transaction,
        fault: Fault,
        word: Reported | None,
        why: str,
        heard: Heard | None = None,
    ) -> Fault:
        """Let all know whom the fault touches. `word` is for its hosts."""
        if fault.scope is Scope.LINK and fault.fails:
            fault = self._links.changed(tx, fault)
        if word:
            for report in folding.for_each_host(tx.connection, fault, word):
                self._handle(tx, report.key, report, fault)
        told = self._teller.tell(tx, fault, why, heard)
        return replace(fault, notes=(*fault.notes, *told))


def _still_known(tx: Transaction, fault: Fault, changed: Fault) -> Heard:
    """A domain that only waited for a dead host has failed a second time."""
    heard = queries.heard(tx.connection, fault.id)
    was_over = fault.withdrawn and fault.is_quiet(changed.last_down_at)
    if fault.scope is Scope.DOMAIN and was_over and changed.state in DOWN:
        heard.opened = False
    return heard


def _why(report: Reported) -> str:
    said = f'{report.witness} says that it is {report.status}'
    return f'{said}: {report.remark}' if report.remark else said


def _by_fault_of_its_ports(
    tx: Transaction, report: Reported
) -> dict[str, Reported]:
    """Ports that went down together may come back in other lists."""
    parts, own_key = {}, report.key
    for fault in queries.open_faults(tx.connection, Scope.LINK):
        ports = sorted({*fault.subject.ports} & {*report.subject.ports})
        # The end of a warning about them is not the end of their failure.
        same_kind = key_of(fault.type, fault.rule, report.subject) == own_key
        if ports and same_kind and fault.key != own_key:
            subject = report.subject.model_copy(update={'ports': tuple(ports)})
            parts[fault.key] = report.model_copy(update={'subject': subject})
    return dict(sorted(parts.items()))


def _still_in_error(tx: Transaction, earlier: Fault) -> list[Affected]:
    """The servers that the earlier fault reset, and has not revived."""
    unreset = Step.RESETTING, Step.STRANDED
    return [
        r if r.step in unreset else replace(r, step=Step.RESET)
        for r in queries.affected(tx.connection, earlier.id).values()
        if r.step in TO_REVIVE
    ]
