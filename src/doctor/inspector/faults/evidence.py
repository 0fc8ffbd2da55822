"""How monitors' reports and operators' words change a fault. No I/O."""

from dataclasses import replace
from datetime import datetime, timedelta

from doctor.inspector.faults import proof
from doctor.inspector.faults.fault import Fault, Signal, State
from doctor.inspector.faults.voices import (
    Everyone,
    Testimony,
    Voice,
    voices_of,
)
from doctor.inventory.subjects import Scope, Status, Subject
from doctor.messages import Reported


def opens_a_fault(
    report: Reported, before: Everyone, earlier: Fault | None = None
) -> bool:
    """Not if the same monitor has said something later."""
    if report.status == 'up' or (earlier and report.status != 'down'):
        return False
    at = report.received_at
    return any(
        proof.latest(*before.get(voice, Testimony()), at) == at
        for voice in voices_of(report)
    )


def opened(id: str, report: Reported, earlier: Fault | None) -> Fault:
    """A new fault. It takes over what an earlier one had yet to undo."""
    at = report.received_at
    enough = report.rule.witnesses == 1 or earlier
    down = report.status == 'down' and enough
    fault = Fault(
        id,
        report.key,
        report.fault_type,
        report.rule,
        report.subject,
        opened_at=at,
        last_down_at=at,
        state=State.SUSPECTED,
        reason='',
    ).arriving(State.AWAITING_FENCE if down else State.SUSPECTED, at, '')
    if earlier is None:
        return fault
    return replace(
        fault,
        # Kept, though void, so that this fault too must end by a heartbeat.
        fenced_at=earlier.fenced_at,
        fenced_by=earlier.fenced_by,
        doubted=True,
        alive_at=earlier.alive_at,
        force_down=earlier.force_down,
        force_may_land_until=earlier.force_may_land_until,
        service_updated_at=earlier.service_updated_at,
        service_settings=earlier.service_settings,
    ).noting(at, 'took_over', f'from fault {earlier.id}')


def silenced(new: Fault, detail: str, now: datetime) -> Fault:
    fault = replace(new, established=False).noting(now, 'silenced', detail)
    return fault.arriving(State.SILENCED, now, detail)


def unsilenced(fault: Fault, everyone: Everyone, now: datetime) -> Fault:
    detail = 'no silence covers it any longer'
    fault = fault.after(Signal.UNSILENCED, now, 'unsilenced', detail)
    return _weighed(fault, everyone, fault.rule.witnesses, now)


def reported(
    fault: Fault,
    report: Reported,
    before: Everyone,
    now: datetime,
    quiet: timedelta,
) -> Fault:
    """`before` is what each voice had said before this report."""
    own = {v: before.get(v, Testimony()) for v in voices_of(report)}
    after = {voice: said.with_report(report) for voice, said in own.items()}
    everyone = {**before, **after}
    fault = replace(_noted(fault, report, own), reports=fault.reports + 1)
    stands = any(said.status == report.status for said in after.values())
    if report.status != 'up' and not stands:
        return fault  # it was slow in coming, and has been taken back
    fault = _with_ports_still_down(fault, everyone)
    if report.status in fault.held_by:
        fault = replace(fault, subject=_subject_after(fault, report))
    was_down = [said for said in own.values() if said.status == 'down']
    if report.status == 'down':
        stale = any(t.status_since(fault.opened_at) == 'up' for t in was_down)
        # This may be the last fault's proof, sent once more.
        doubted = fault.doubted or (report.fenced and stale)
        fault = replace(fault, doubted=doubted)
        return _reported_down(fault, report, everyone, now, quiet)
    if report.status == 'suspected' and not fault.established:
        fault = _still_there(fault, report.received_at, quiet)
        return fault.after(Signal.SUSPECTED, now, 'relapsed', 'suspect again')
    if report.status == 'up' or was_down:
        return _reported_up(fault, report, everyone, now, quiet)
    return fault


def _noted(fault: Fault, report: Reported, own: Everyone) -> Fault:
    """Only news is noted: some monitors repeat themselves every second."""

    def repeats(said: Testimony) -> bool:
        at = said.said(report.status)
        return bool(
            said.status == report.status and at and at >= fault.opened_at
        )

    if all(map(repeats, own.values())):
        return fault
    detail = f'{report.witness} says {report.status}'
    if report.remark:
        detail += f': {report.remark}'
    detail += f' (report {report.report_id})'
    return fault.noting(report.received_at, 'reported', detail)


def _subject_after(fault: Fault, report: Reported) -> Subject:
    """A later report can say more, in the fields that are not in the key."""
    known, said = fault.subject, report.subject
    if known.server_id and report.received_at >= fault.last_down_at:
        return said  # it may have moved
    if not known.nic:
        return known
    more = [] if said.physnets <= known.physnets else [said.physnet]
    physnet = ','.join(filter(None, [known.physnet, *more]))
    return known.model_copy(
        update={'mac': known.mac or said.mac, 'physnet': physnet}
    )


def _with_ports_still_down(fault: Fault, everyone: Everyone) -> Fault:
    """The last of them are kept for the quiet period."""
    ports = {v.check.partition('#')[0] for v in _holding(fault, everyone)}
    if not (fault.subject.ports and ports):
        return fault
    left = fault.subject.model_copy(update={'ports': tuple(sorted(ports))})
    return replace(fault, subject=left)


def _saying(status: Status, fault: Fault, everyone: Everyone) -> set[Voice]:
    return {
        voice
        for voice, said in everyone.items()
        if said.status_since(fault.opened_at) == status
    }


def _holding(fault: Fault, everyone: Everyone) -> set[Voice]:
    """Those that keep the fault from ending."""
    return {v for s in fault.held_by for v in _saying(s, fault, everyone)}


def _reported_down(
    fault: Fault,
    report: Reported,
    everyone: Everyone,
    now: datetime,
    quiet: timedelta,
) -> Fault:
    at, by = report.received_at, report.witness
    fault = replace(
        _still_there(fault, at, quiet),
        opened_at=min(fault.opened_at, at),
        alive_at=proof.latest(
            fault.alive_at, *(t.up_at for t in everyone.values())
        ),
    )
    fault = _weighed(fault, everyone, report.rule.witnesses, now)
    if report.fenced and fault.state is not State.SILENCED:
        return proof.given(fault, by, at, now, f'{by} vouches that it is off')
    return fault


def _weighed(
    fault: Fault, everyone: Everyone, needed: int, now: datetime
) -> Fault:
    if fault.established:
        detail = 'it is down again'
        return fault.after(Signal.REPORTED_DOWN, now, 'relapsed', detail)
    witnesses = sorted({v.witness for v in _saying('down', fault, everyone)})
    if len(witnesses) < needed:
        return fault.after(Signal.SUSPECTED, now, 'relapsed', 'suspect again')
    detail = f'it is down, by the word of {", ".join(witnesses)}'
    return fault.after(Signal.REPORTED_DOWN, now, 'established', detail)


def _reported_up(
    fault: Fault,
    report: Reported,
    everyone: Everyone,
    now: datetime,
    quiet: timedelta,
) -> Fault:
    # A monitor takes back only its own word.
    over = not _holding(fault, everyone)
    detail = f'{report.witness} says that it is up'
    if over and not fault.withdrawn:
        end = proof.latest(fault.quiet_until, report.received_at + quiet)
        fault = replace(fault, quiet_until=end)
    fault = proof.shaken(fault, report.received_at, now, detail, back=over)
    if over and fault.state is not State.FENCED:
        return _withdrawn(fault, now, detail)
    return fault


def confirmed(fault: Fault, operator: str, why: str, now: datetime) -> Fault:
    detail = f'{operator} confirms: {why}'
    fault = replace(fault, admitted=True)
    if not fault.rule.is_outage:  # a domain, whose hosts each get the proof
        fault = _still_there(fault, now, timedelta())
        fault = fault.noting(now, 'fenced', detail)
        return fault.after(Signal.REPORTED_DOWN, now, 'established', detail)
    if fault.state is State.FENCED:
        fault = replace(fault, surveyed=False).noting(now, 'fenced', detail)
    doubted = fault.doubted or proof.is_vouched_against_life(fault)
    fault = replace(_still_there(fault, now, timedelta()), doubted=doubted)
    # The proof no longer rests on a BMC, which may have lost sight of it.
    fault = fault.with_fence(read_off=False)
    return proof.given(fault, operator, now, now, detail)


def cleared(fault: Fault, operator: str, why: str, now: datetime) -> Fault:
    detail = f'{operator} clears the fault: {why}'
    if fault.state is State.RECOVERING and not _leaves_nothing(fault):
        fault = fault.noting(now, 'recovering', detail)
    fault = replace(fault, alive_at=now, quiet_until=None)
    return _withdrawn(fault, now, detail)


def aged(fault: Fault, now: datetime, lifetime: timedelta | None) -> Fault:
    """What time alone does to a fault. `lifetime` is from its last report."""
    if fault.withdrawn and fault.is_quiet(now) and _leaves_nothing(fault):
        detail = 'it has stayed away for the quiet period'
    elif (
        lifetime and _may_lapse(fault) and now > fault.last_down_at + lifetime
    ):
        detail = f'nobody has reported it for {lifetime.total_seconds():g} s'
    else:
        return fault
    return fault.after(Signal.ENDED, now, 'cleared', detail)


def _may_lapse(fault: Fault) -> bool:
    """What Doctor has changed in the cloud waits for better news than none."""
    if fault.rule.is_outage or fault.has_disabled:
        return False
    acts = fault.fails and fault.scope in (Scope.LINK, Scope.DOMAIN)
    return not (acts and fault.established)


def _leaves_nothing(fault: Fault) -> bool:
    """To be undone, or to be waited for."""
    has_hosts = fault.scope is Scope.DOMAIN and fault.fails
    return not (fault.fenced_at or fault.has_disabled or has_hosts)


def _still_there(fault: Fault, at: datetime, quiet: timedelta) -> Fault:
    return replace(
        fault,
        withdrawn=False,
        last_down_at=max(fault.last_down_at, at),
        quiet_until=proof.latest(fault.quiet_until, at + quiet),
    )


def _withdrawn(fault: Fault, now: datetime, detail: str) -> Fault:
    fault = replace(fault, withdrawn=True)
    unheard_of = fault.state is State.SILENCED
    if unheard_of or (fault.is_quiet(now) and _leaves_nothing(fault)):
        return fault.after(Signal.ENDED, now, 'cleared', detail)
    return fault.after(Signal.SEEMS_BACK, now, 'recovering', detail)
