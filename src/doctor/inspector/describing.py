"""A fault as operators see it. A domain's includes those of its hosts."""

import sqlalchemy as sa

from doctor.inspector import queries, views
from doctor.inspector.evacuation import store as evacuation_store
from doctor.inspector.faults import folding
from doctor.inspector.faults.fault import Fault
from doctor.inspector.links import queries as links
from doctor.inspector.recovery.server_plan import Affected
from doctor.notifier import queries as notifier


def summary(fault: Fault) -> views.FaultSummary:
    return views.FaultSummary.model_validate(
        vars(fault)
        | dict(fault.rule)
        | {
            'subject': str(fault.subject),
            'host': fault.host or None,
            'domain': fault.subject.domain or None,
            'maybe_alive_at': fault.alive_at if fault.rule.is_outage else None,
            'bmc_reads_on': fault.fence.reads_on,
        }
    )


def detail(connection: sa.Connection, fault: Fault) -> views.FaultDetail:
    members = queries.members(connection, fault.id)
    family = [fault, *members]
    covered = folding.covered(connection, fault)
    shared = [host for host in covered if host.part_of != fault.id]
    timeline = [
        views.TimelineEntry(
            **note._asdict(), host=None if each is fault else each.host
        )
        for each in family
        for note in queries.notes(connection, each.id)
    ]
    servers = {
        server.server_id: server
        for each in members or [fault]
        for server in _servers(connection, each)
    }
    ports = [p for f in family for p in links.ports_of(connection, f.id)]
    deliveries = [
        delivery
        for id in dict.fromkeys(each.told_as for each in family)
        for delivery in notifier.deliveries_of(connection, id)
    ]
    if fault.told_as != fault.id:
        own = {fault.host, *servers, *(port.port_id for port in ports)}
        deliveries = [d for d in deliveries if d.resource_id in own]
    return views.FaultDetail(
        **dict(summary(fault)),
        hosts=list(map(summary, members + shared)),
        servers=list(servers.values()),
        ports=ports,
        timeline=sorted(timeline, key=lambda entry: entry.at),
        deliveries=deliveries,
    )


def _servers(
    connection: sa.Connection, fault: Fault
) -> list[views.AffectedServer]:
    heard = queries.heard(connection, fault.id)
    told = heard.suspects | heard.servers
    untouched = {
        id: Affected(id, t.server.name, t.server.project_id)
        for id, t in told.items()
    }
    records = untouched | queries.affected(connection, fault.id)
    evacuations = evacuation_store.of(connection, fault.id)
    return [
        views.AffectedServer.model_validate(
            vars(record)
            | {
                'told_at': told[id].at if id in told else None,
                'outcome': told[id].server.outcome if id in told else None,
                'evacuation': evacuations.get(id),
            }
        )
        for id, record in sorted(records.items())
    ]
