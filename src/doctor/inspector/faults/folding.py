"""A domain's fault, and the faults of its hosts that are part of it.

A host is fenced, forced down and taken back by itself, so each has a record of
its own. The domain is one more witness of it.
"""

from dataclasses import replace
from datetime import datetime

import sqlalchemy as sa

from doctor.inspector import queries
from doctor.inspector.faults import testimony
from doctor.inspector.faults.fault import Fault, State
from doctor.inspector.faults.voices import Everyone
from doctor.inventory import domains
from doctor.inventory.subjects import Rule, Scope, Status, Subject, key_of
from doctor.messages import Reported

_WITNESS = 'domain:'


def passed_on(fault: Fault, report: Reported) -> Reported | None:
    """What a domain's fault has to say of its hosts after this report."""
    if fault.withdrawn:
        is_news = report.status != 'down'
        return word_of(fault, report.received_at) if is_news else None
    # Anything less would fail again the hosts that have come back since.
    is_news = report.status in fault.held_by
    return word_of(fault, fault.last_down_at) if is_news else None


def word_of(fault: Fault, at: datetime) -> Reported | None:
    has_hosts = fault.scope is Scope.DOMAIN and fault.fails
    if not has_hosts or fault.state in (State.SILENCED, State.CLEARED):
        return None
    status: Status = 'down' if fault.established else 'suspected'
    return Reported(
        report_id=f'of fault {fault.id}',
        witness=_WITNESS + fault.subject.domain,
        received_at=at,
        status='up' if fault.withdrawn else status,
        subject=fault.subject,
        fault_type=fault.type,
        rule=Rule(severity=fault.rule.severity),
    )


def for_each_host(
    connection: sa.Connection, fault: Fault, word: Reported
) -> list[Reported]:
    if word.status == 'up':  # whether or not they are still in the domain
        hosts = _hosts_held_by(connection, fault)
    else:
        hosts = domains.hosts_of(connection, fault.subject.domain)
    return [
        word.model_copy(update={'subject': Subject(host=host)})
        for host in sorted(hosts)
    ]


def folded(fault: Fault, domain: Fault, now: datetime, late: bool) -> Fault:
    """A host in two failed domains is part of the first."""
    if fault.part_of:
        return fault
    detail = f'into fault {domain.id} of {domain.subject}'
    fault = replace(fault, part_of=domain.id, folded_late=late)
    return fault.noting(now, 'folded', detail)


def alone_if_worse(before: Fault, after: Fault, domain: Fault | None) -> Fault:
    """A suspected domain tells no project of a failure, so the host must.

    `domain` is the fault in whose name the change was made.
    """
    with_its_domain = (
        domain and domain.established and domain.id == after.part_of
    )
    is_worse = after.established and not before.established
    if before.part_of and is_worse and not with_its_domain:
        return replace(after, folded_late=True)
    return after


def is_waited_for(member: Fault, now: datetime) -> bool:
    """One that failed by itself may stay dead for months."""
    if member.closed_at or not member.folded_late:
        return not member.closed_at
    needs_a_heartbeat = member.fenced_at and member.is_quiet(now)
    is_ending = member.withdrawn and not needs_a_heartbeat
    return is_ending or member.state is State.RESTORING


def unfolded(fault: Fault, domain: Fault, now: datetime) -> Fault:
    detail = f'it outlasts fault {domain.id} of {domain.subject}'
    fault = replace(fault, part_of=None, folded_late=False)
    return fault.noting(now, 'unfolded', detail)


def covered(connection: sa.Connection, domain: Fault) -> list[Fault]:
    """The open faults of its hosts, with those that another domain has."""
    if domain.scope is not Scope.DOMAIN or domain.closed_at:
        return []
    held = set(_hosts_held_by(connection, domain))
    return [
        fault
        for fault in sorted(queries.outages(connection), key=lambda f: f.host)
        if fault.part_of == domain.id or fault.host in held
    ]


def _hosts_held_by(connection: sa.Connection, domain: Fault) -> list[str]:
    witness = _WITNESS + domain.subject.domain
    return testimony.keys_held_by(connection, witness, domain.opened_at)


def is_a_domain(witness: str) -> bool:
    return witness.startswith(_WITNESS)


def fault_of(connection: sa.Connection, witness: str) -> Fault | None:
    """The open fault of the domain that is this witness."""
    domain = Subject(domain=witness.removeprefix(_WITNESS))
    key = key_of('', Rule(scope=Scope.DOMAIN), domain)
    return queries.open_fault(connection, key)


def domain_still_down(
    connection: sa.Connection, everyone: Everyone
) -> Fault | None:
    """The fault of a domain whose last word of a host was not `up`."""
    for voice, said in everyone.items():
        if is_a_domain(voice.witness) and said.status != 'up':
            fault = fault_of(connection, voice.witness)
            # The host may have left the domain since an earlier fault.
            holds = fault and said.status_since(fault.opened_at) != 'up'
            if fault and holds and not fault.withdrawn:
                return fault
    return None
