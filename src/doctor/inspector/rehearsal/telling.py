"""The first news of a scene's faults, and whom it would reach. No I/O."""

import collections
from collections.abc import Collection, Iterable, Sequence

from doctor.inspector.faults.fault import Fault
from doctor.inspector.rehearsal import views
from doctor.inspector.rehearsal.scene import Scene
from doctor.inventory.model import Server
from doctor.messages import FailedServer, HostNews, NamedServer, ServersFailed
from doctor.notifier.queries import WouldFire


def news(scene: Scene, running: Collection[Server]) -> list[ServersFailed]:
    """A domain's fault tells the projects, and its hosts' the servers."""
    by_host = collections.defaultdict(list)
    for server in running:
        by_host[server.host].append(FailedServer.of(server))
    messages = []
    for outage in scene.outages:
        own = by_host[outage.host]
        messages.append(_news(outage, own, [] if scene.domain else own))
    if scene.domain:
        everyone = [each for own in by_host.values() for each in own]
        messages.append(_news(scene.domain, [], everyone))
    return messages


def alarms(fired: Iterable[WouldFire]) -> list[views.RehearsedAlarm]:
    by_alarm = collections.defaultdict(list)
    for each in fired:
        by_alarm[each.project_id, each.name, each.alarm_id].append(each)
    return [
        views.RehearsedAlarm(
            alarm_id=id,
            name=name,
            project_id=project_id,
            action_count=firings[0].action_count,
            event_types=sorted({each.event_type for each in firings}),
            event_count=len(firings),
        )
        for (project_id, name, id), firings in sorted(by_alarm.items())
    ]


def alarms_by_server(fired: Iterable[WouldFire]) -> dict[str, set[str]]:
    """Those by which its owner would hear of it."""
    found = collections.defaultdict(set)
    for each in fired:
        for server_id in each.server_ids if each.action_count else ():
            found[server_id].add(each.alarm_id)
    return found


def projects(
    servers: Collection[views.RehearsedServer],
) -> list[views.RehearsedProject]:
    told = collections.Counter(s.project_id for s in servers if s.announced)
    deaf = collections.Counter(s.project_id for s in servers if s.is_unalarmed)
    return [
        views.RehearsedProject(
            project_id=id, server_count=count, unalarmed_count=deaf[id]
        )
        for id, count in sorted(told.items())
    ]


def _news(
    fault: Fault, servers: list[FailedServer], listed: Sequence[NamedServer]
) -> ServersFailed:
    return ServersFailed(
        fault_id=fault.told_as,
        fault_type=fault.type,
        opened_at=fault.opened_at,
        at=fault.opened_at,
        servers=servers,
        listed=list(listed),
        host_news=HostNews(
            subject=fault.subject,
            rule=fault.rule,
            detail=fault.reason,
            server_ids=[server.id for server in servers or listed],
        ),
    )
