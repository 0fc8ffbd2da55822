"""The hot path: from a report to its fault, in one transaction."""

import logging
import uuid
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import sqlalchemy as sa

from doctor.core import clock
from doctor.core.database import LostRaceError, Transaction
from doctor.inspector import evidence, ledger, queries
from doctor.inspector.evidence import Testimony
from doctor.inspector.fault import Fault, Signal, State
from doctor.inspector.server_plan import TO_REVIVE, Affected, Step
from doctor.inspector.tables import testimony
from doctor.inspector.telling import Teller
from doctor.messages import HostReported

LOG = logging.getLogger(__name__)

# Seconds for which the alarms have the processors before work on Nova starts.
_HEAD_START = 0.1

_ABOUT_HOST = sa.select(
    testimony.c.witness, testimony.c.down, testimony.c.at
).where(testimony.c.host == sa.bindparam('host'))
_REVISE = testimony.update().where(
    testimony.c.host == sa.bindparam('about'),
    testimony.c.witness == sa.bindparam('by'),
    testimony.c.at == sa.bindparam('was_at'),
)


class Hearing:
    def __init__(
        self,
        faults: ledger.Ledger,
        teller: Teller,
        wake: Callable[[str, float], None],
    ) -> None:
        self._faults = faults
        self._teller = teller
        self._wake = wake

    def hear(self, tx: Transaction, report: HostReported) -> None:
        fault = ledger.lock(tx, report.host)
        before = [
            Testimony(*row)
            for row in tx.execute(_ABOUT_HOST, {'host': report.host})
        ]
        if not _take_testimony(tx, report, before):
            LOG.info(
                'Report %s is older than the last word of %s on %s',
                report.report_id,
                report.witness,
                report.host,
            )
            return
        if fault and fault.state is not State.RESTORING:
            changed = evidence.reported(fault, report, before, clock.now())
            self._faults.save(tx, changed)
            if changed.state is not fault.state:
                tx.after_commit(lambda: self._wake(report.host, 0))
        elif report.down:
            self._open(tx, report, before, earlier=fault)
            tx.after_commit(lambda: self._wake(report.host, _HEAD_START))

    def _open(
        self,
        tx: Transaction,
        report: HostReported,
        before: list[Testimony],
        earlier: Fault | None,
    ) -> None:
        servers = self._teller.running_on(report.host)
        now = clock.now()
        fault = evidence.opened(str(uuid.uuid4()), report, earlier)
        fault = fault.noting(
            now, 'opened', f'{len(servers)} server(s) affected'
        )
        fault = evidence.reported(fault, report, before, now)
        if earlier:
            ledger.add_servers(tx, fault, _still_in_error(tx, earlier))
            detail = f'the host failed again; fault {fault.id} takes over'
            ended = earlier.after(Signal.ENDED, now, 'cleared', detail)
            self._faults.save(tx, ended, still_down={s.id for s in servers})
        told = self._teller.announce(tx, fault, servers)
        ledger.insert(tx, replace(fault, notes=(*fault.notes, *told)))


def _take_testimony(
    tx: Transaction, report: HostReported, before: list[Testimony]
) -> bool:
    """Store the witness's word, unless it has given a later one."""
    word: dict[str, Any] = {'down': report.down, 'at': report.received_at}
    own = next((t for t in before if t.witness == report.witness), None)
    if own is None:
        subject = {'host': report.host, 'witness': report.witness}
        tx.insert(testimony, [subject | word])
    elif own.at >= report.received_at:
        return False
    elif not tx.changes(
        _REVISE, about=report.host, by=report.witness, was_at=own.at, **word
    ):
        raise LostRaceError  # with no fault to lock, two can have read `own`
    return True


def _still_in_error(tx: Transaction, earlier: Fault) -> list[Affected]:
    """The servers that the earlier fault reset, and has not revived."""
    return [
        r if r.step is Step.RESETTING else replace(r, step=Step.RESET)
        for r in queries.affected(tx.connection, earlier.id).values()
        if r.step in TO_REVIVE
    ]
