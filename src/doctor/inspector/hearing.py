"""The hot path: from a report to its fault, in one transaction."""

import logging
import uuid
from collections.abc import Callable
from dataclasses import replace

import sqlalchemy as sa

from doctor.core import clock
from doctor.core.database import Transaction
from doctor.inspector import evidence, ledger, queries
from doctor.inspector.evidence import Testimony
from doctor.inspector.fault import Fault, Signal, State
from doctor.inspector.server_plan import TO_REVIVE, Affected, Step
from doctor.inspector.tables import testimony
from doctor.inspector.telling import Teller
from doctor.messages import HostReported

LOG = logging.getLogger(__name__)

_ABOUT_HOST = sa.select(
    testimony.c.witness, testimony.c.down, testimony.c.at
).where(testimony.c.host == sa.bindparam('host'))


class Hearing:
    def __init__(
        self,
        faults: ledger.Ledger,
        teller: Teller,
        wake: Callable[[str], None],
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
            if changed.state is fault.state:
                return
        elif report.down:
            self._open(tx, report, before, earlier=fault)
        tx.after_commit(lambda: self._wake(report.host))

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
        inherited = {}
        if earlier:
            inherited = _still_in_error(tx, earlier)
            detail = f'the host failed again; fault {fault.id} takes over'
            ended = earlier.after(Signal.ENDED, now, 'cleared', detail)
            self._faults.save(tx, ended, still_down={s.id for s in servers})
        ledger.insert(tx, fault)
        ledger.add_servers(tx, fault, inherited.values())
        self._teller.announce(tx, fault, servers, inherited)


def _take_testimony(
    tx: Transaction, report: HostReported, before: list[Testimony]
) -> bool:
    """Store the witness's word, unless it has given a later one."""
    subject = {'host': report.host, 'witness': report.witness}
    word = {'down': report.down, 'at': report.received_at}
    own = next((t for t in before if t.witness == report.witness), None)
    if own is None:
        tx.insert(testimony, [subject | word])
    elif own.at >= report.received_at:
        return False
    else:
        # With no fault to lock, two replicas can both have read `own`.
        same = testimony.update().filter_by(**subject, at=own.at)
        tx.require_change(same.values(word))
    return True


def _still_in_error(tx: Transaction, earlier: Fault) -> dict[str, Affected]:
    """The servers that the earlier fault reset, and has not revived."""
    return {
        id: replace(
            record,
            told_at=None,
            step=Step.RESETTING
            if record.step is Step.RESETTING
            else Step.RESET,
        )
        for id, record in queries.affected(tx.connection, earlier.id).items()
        if record.step in TO_REVIVE
    }
