"""A domain's fault, and the faults of its hosts that are part of it.

A host is fenced, forced down and taken back by itself, so each has a record of
its own. The domain is one more witness of it.
"""

from dataclasses import replace
from datetime import datetime

import sqlalchemy as sa

from doctor.inspector import queries, testimony
from doctor.inspector.evidence import Everyone
from doctor.inspector.fault import Fault, State
from doctor.inventory import domains
from doctor.inventory.subjects import Rule, Scope, Status, Subject, key_of
from doctor.messages import Reported

_WITNESS = 'domain:'


def passed_on(fault: Fault, report: Reported) -> Reported | None:
    """What a domain's fault has to say of its hosts after this report."""
    if fault.withdrawn:
        is_news = report.status != 'down'
        return word_of(fault, report.received_at) if is_news else None
    return (
        None if report.status == 'up' else word_of(fault, fault.last_down_at)
    )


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
        hosts = testimony.keys_held_by(connection, word.witness)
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


def domain_still_down(
    connection: sa.Connection, everyone: Everyone
) -> Fault | None:
    """The fault of a domain whose last word of a host was not `up`."""
    for voice, said in everyone.items():
        if voice.witness.startswith(_WITNESS) and said.status != 'up':
            domain = Subject(domain=voice.witness.removeprefix(_WITNESS))
            key = key_of('', Rule(scope=Scope.DOMAIN), domain)
            fault = queries.open_fault(connection, key)
            if fault and not fault.withdrawn:
                return fault
    return None
