"""The hot path: from a report to its fault, in one transaction."""

import logging
import uuid
from collections.abc import Callable, Mapping
from dataclasses import replace

import sqlalchemy as sa

from doctor.core import clock
from doctor.core.database import LostRaceError, Transaction
from doctor.inspector import evidence, ledger, queries
from doctor.inspector.evidence import Testimony
from doctor.inspector.fault import DOWN, Fault, Signal, State
from doctor.inspector.server_plan import TO_REVIVE, Affected, Step
from doctor.inspector.tables import testimony
from doctor.inspector.telling import Teller
from doctor.messages import HostReported

LOG = logging.getLogger(__name__)

# Seconds for which the alarms have the processors before work on Nova starts.
_HEAD_START = 0.1

_ABOUT_HOST = sa.select(
    testimony.c.witness, testimony.c.down_at, testimony.c.up_at
).where(testimony.c.host == sa.bindparam('host'))
_REVISE = testimony.update().where(
    testimony.c.host == sa.bindparam('about'),
    testimony.c.witness == sa.bindparam('by'),
    testimony.c.down_at.is_not_distinct_from(sa.bindparam('was_down_at')),
    testimony.c.up_at.is_not_distinct_from(sa.bindparam('was_up_at')),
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
        rows = tx.execute(_ABOUT_HOST, {'host': report.host})
        before = {witness: Testimony(*times) for witness, *times in rows}
        own = before.get(report.witness)
        if fault and fault.state is not State.RESTORING:
            self._add_to(tx, fault, report, before)
        elif evidence.opens_a_fault(report, own or Testimony()):
            self._open(tx, report, before, earlier=fault)
            tx.after_commit(lambda: self._wake(report.host, _HEAD_START))
        elif report.down:
            LOG.info(
                'Report %s was overtaken by a later one', report.report_id
            )
        _store_testimony(tx, report, own)  # last, as the news goes ahead

    def _add_to(
        self,
        tx: Transaction,
        fault: Fault,
        report: HostReported,
        before: Mapping[str, Testimony],
    ) -> None:
        changed = evidence.reported(fault, report, before, clock.now())
        if fault.state in DOWN and changed.state not in DOWN:
            self._teller.catch_up(tx, fault)  # it is the last chance
        self._faults.save(tx, changed)
        if changed.state is not fault.state:
            tx.after_commit(lambda: self._wake(report.host, 0))

    def _open(
        self,
        tx: Transaction,
        report: HostReported,
        before: Mapping[str, Testimony],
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
        told = self._teller.announce(tx, fault, servers, report.witness)
        ledger.insert(tx, replace(fault, notes=(*fault.notes, *told)))


def _store_testimony(
    tx: Transaction, report: HostReported, own: Testimony | None
) -> None:
    word = (own or Testimony()).with_report(report)._asdict()
    if own is None:
        subject = {'host': report.host, 'witness': report.witness}
        tx.insert(testimony, [subject | word])
    elif not tx.changes(
        _REVISE,
        about=report.host,
        by=report.witness,
        was_down_at=own.down_at,
        was_up_at=own.up_at,
        **word,
    ):
        raise LostRaceError  # with no fault to lock, two can have read `own`


def _still_in_error(tx: Transaction, earlier: Fault) -> list[Affected]:
    """The servers that the earlier fault reset, and has not revived."""
    return [
        r if r.step is Step.RESETTING else replace(r, step=Step.RESET)
        for r in queries.affected(tx.connection, earlier.id).values()
        if r.step in TO_REVIVE
    ]
