"""Keeps new servers off a degraded host, for as long as its fault lasts."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any, NamedTuple

from doctor.core import clock
from doctor.core.database import Transaction
from doctor.core.runtime import Runtime
from doctor.drivers.errors import CloudError
from doctor.drivers.nova import ComputeService, Nova
from doctor.inspector import queries
from doctor.inspector.actions.gate import Gate, HeldError
from doctor.inspector.faults import store as fault_store
from doctor.inspector.faults.fault import Disabling, Fault, State
from doctor.inspector.silences import suspensions
from doctor.inventory.subjects import Response, Scope
from doctor.messages import DISABLED_FOR_MAINTENANCE

_LEASE = 'scheduling'
_REASON = 'Doctor: fault '


class Decision(NamedTuple):
    disabling: Disabling
    detail: str
    writes: bool = False
    reason: str | None = None  # to disable with; None enables


def reason_of(fault: Fault) -> str:
    """In Nova, it tells Doctor's own disable from anybody else's."""
    return f'{_REASON}{fault.id}, {fault.type}'[:255]


def has_disabled(service: ComputeService) -> bool:
    """Whether it will be enabled again when some fault ends."""
    return (service.disabled_reason or '').startswith(_REASON)


def decide(
    fault: Fault,
    service: ComputeService | None,
    siblings: Sequence[Fault],
    now: datetime,
    in_maintenance: bool = False,
) -> Decision:
    """`siblings` are the host's other faults that would disable it."""
    if service is None:
        return Decision(Disabling.OVERRULED, 'the host was removed from Nova')
    ours = service.disabled and service.disabled_reason == reason_of(fault)
    if _is_over(fault, now):
        if not ours:
            return Decision(
                Disabling.NONE, 'it no longer keeps the host disabled'
            )
        if any(not _is_over(f, now) for f in siblings):
            return Decision(
                Disabling.DONE, 'waits for another fault to take over'
            )
        if in_maintenance:
            return Decision(Disabling.DONE, 'waits for the end of maintenance')
        return Decision(Disabling.DONE, 'enabling the host again', writes=True)
    if ours:
        return Decision(
            Disabling.DONE, 'no new servers are scheduled on the host'
        )
    enabled_since = fault.disabling is Disabling.FOUND and not service.disabled
    if fault.disabling is Disabling.DONE or enabled_since:
        return Decision(Disabling.OVERRULED, 'somebody else has decided since')
    if (service.disabled_reason or '').startswith(DISABLED_FOR_MAINTENANCE):
        # When that session enables the host, it decides nothing about faults.
        return Decision(Disabling.NONE, 'maintenance has the host disabled')
    ending = {reason_of(f) for f in siblings if _is_over(f, now)}
    if service.disabled and service.disabled_reason not in ending:
        return Decision(Disabling.FOUND, 'the host is disabled already')
    return Decision(
        Disabling.ASKED, 'disabling the host', True, reason_of(fault)
    )


def _is_over(fault: Fault, now: datetime) -> bool:
    return fault.withdrawn and fault.is_quiet(now)


def _is_due(fault: Fault) -> bool:
    wanted = fault.rule.response is Response.DISABLE and (
        fault.state is State.OPEN and fault.disabling is Disabling.NONE
    )
    return wanted or fault.has_disabled or fault.disabling is Disabling.FOUND


class Disabler:
    def __init__(self, runtime: Runtime, nova: Nova) -> None:
        self._db = runtime.db
        self._leases = runtime.leases
        self._faults = fault_store.FaultStore(runtime.outbox)
        self._gate = Gate(runtime)
        self._nova = nova
        interval = runtime.conf.inspector.poll_interval
        self._loop = runtime.lookout.loop(
            'disabling hosts', self._look, interval, queries.OPEN_IDS
        )

    def start(self) -> None:
        self._loop.start()

    def stop(self) -> None:
        self._loop.stop()

    def wake(self, delay: float = 0) -> None:
        self._loop.wake(delay)

    def _look(self) -> None:
        with self._db.read() as connection:
            faults = queries.open_faults(connection, Scope.HOST)
        due = list(filter(_is_due, faults))
        if not (due and self._leases.acquire(_LEASE)):
            return
        for fault in due:
            siblings = [f for f in due if f.host == fault.host and f != fault]
            with contextlib.suppress(fault_store.FaultMovedOnError):
                try:
                    self._step(fault, siblings)
                except CloudError as error:
                    self._store(fault, problem=str(error))
                except HeldError as error:
                    self._store(fault, reason=f'Nova is not told: {error}')

    def _step(self, fault: Fault, siblings: list[Fault]) -> None:
        service = self._nova.get_service(fault.host)
        with self._db.read() as connection:
            in_maintenance = suspensions.is_suspended(connection, fault.host)
        decision = decide(
            fault, service, siblings, clock.now(), in_maintenance
        )
        is_news = fault.problem or decision[:2] != (
            fault.disabling,
            fault.reason,
        )
        if is_news or decision.writes:
            self._store(
                fault,
                is_intent=decision.writes,
                disabling=decision.disabling,
                reason=decision.detail,
                problem=None,
            )
        if service and decision.writes:
            self._nova.set_disabled(service.id, decision.reason)
            self._loop.wake()

    def _store(
        self, fault: Fault, is_intent: bool = False, **changes: Any
    ) -> None:
        def work(tx: Transaction) -> None:
            current = fault_store.require_unchanged(tx, fault)
            self._leases.check(tx, _LEASE)
            if is_intent:
                self._gate.require_open(tx)
            changed = replace(current, **changes)
            if changed.reason != current.reason:
                now = clock.now()
                changed = changed.noting(now, 'scheduling', changed.reason)
            self._faults.save(tx, changed)

        self._db.write(work)
