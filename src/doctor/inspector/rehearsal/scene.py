"""The faults that would open, and what the stored state says of them."""

import uuid
from dataclasses import dataclass, replace
from datetime import datetime

import sqlalchemy as sa

from doctor.inspector import queries
from doctor.inspector.actions import brake
from doctor.inspector.actions.gate import DRY_RUN, Gate
from doctor.inspector.bmcs import queries as bmc_queries
from doctor.inspector.faults.fault import DOWN, Fault, State
from doctor.inspector.rehearsal.views import RehearsedHost
from doctor.inspector.silences import queries as silences
from doctor.inventory.subjects import Rule, Scope, Subject, key_of
from doctor.messages import HOST_DOWN

_DOMAIN_DOWN = 'domain.down'


@dataclass(frozen=True)
class Scene:
    domain: Fault | None  # unless it is silenced
    outages: list[Fault]  # of the hosts whose failure would be news
    hosts: list[RehearsedHost]
    down: frozenset[str]  # no server could go to these
    held: str | None
    hosts_down: int
    limit: int


def of(
    connection: sa.Connection,
    gate: Gate,
    hosts: list[str],
    domain_name: str | None,
    now: datetime,
) -> Scene:
    domain, whole_silence = None, None
    if domain_name is not None:
        rule, subject = Rule(scope=Scope.DOMAIN), Subject(domain=domain_name)
        domain = _fault(_DOMAIN_DOWN, rule, subject, now)
        whole_silence = silences.covering(connection, domain, now)
    earlier = {fault.host: fault for fault in queries.outages(connection)}
    outages, passed_over = [], {}
    for host in hosts:
        outage = _outage(host, domain, now)
        if host in earlier and earlier[host].state in DOWN:
            passed_over[host] = f'it is down already: fault {earlier[host].id}'
        elif silence := whole_silence or silences.covering(
            connection, outage, now
        ):
            passed_over[host] = f'it is silenced {silence}'
        else:
            outages.append(outage)

    tally = gate.tally(connection)
    counted = {fault.host: fault for fault in (*tally.down, *outages)}
    tally = tally._replace(down=list(counted.values()))
    held = gate.why_held(connection, outages[0] if outages else None)
    if outages and tally.is_over:
        held = held or brake.BRAKED
    held = held or (DRY_RUN if gate.dry_run else None)
    unprotected = bmc_queries.unprotected(connection, hosts)
    return Scene(
        domain=None if whole_silence else domain,
        outages=outages,
        hosts=[
            _host(host, passed_over.get(host) or unprotected.get(host) or held)
            for host in hosts
        ],
        down=frozenset({*hosts, *counted}),
        held=held,
        hosts_down=len(tally.down),
        limit=tally.limit,
    )


def _host(host: str, obstacle: str | None) -> RehearsedHost:
    reason = obstacle or 'by its BMC, once enough witnesses agree'
    return RehearsedHost(host=host, fenced=not obstacle, reason=reason)


def _outage(host: str, domain: Fault | None, now: datetime) -> Fault:
    type = domain.type if domain else HOST_DOWN
    fault = _fault(type, Rule(), Subject(host=host), now)
    return replace(fault, part_of=domain.id if domain else None)


def _fault(type: str, rule: Rule, subject: Subject, now: datetime) -> Fault:
    return Fault(
        id=str(uuid.uuid4()),
        key=key_of(type, rule, subject),
        type=type,
        rule=rule,
        subject=subject,
        opened_at=now,
        last_down_at=now,
        state=State.AWAITING_FENCE if rule.is_outage else State.OPEN,
        reason='a rehearsal',
        established=True,
    )
