"""The news of ports as events: for each port, and for each project."""

import collections
import uuid
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from doctor.messages import NamedPort, PortNews
from doctor.notifier.events.event import Event, FaultEvent, Sign, Trait

# As Neutron announces it, so that alarms made for Aodh need no change.
PORT_FAILED = 'port.update.end'
_SIGNS = {
    'suspected': Sign.SUSPECTED,
    'opened': Sign.FAILED,
    'retracted': Sign.WELL,
    'cleared': Sign.WELL,
}


@dataclass(frozen=True, kw_only=True, eq=False)
class PortEvent(FaultEvent):
    """Its `fault_opened_at` is the port's `told_at`, as faults can overlap."""

    stays_down: bool  # the fault is over, but somebody else has it marked


def of(news: PortNews) -> list[FaultEvent]:
    # Some of Neutron's own ports have no owner.
    each = [_for_port(news, port) for port in news.ports if port.project_id]
    return [*_for_projects(news), *each]


def rest_of(news: PortNews, events: Collection[Event]) -> PortNews | None:
    """The part of the news that makes only these of its events."""
    if not events:
        return None
    left = {(event.audience, event.resource_id) for event in events}
    return news.model_copy(
        update={
            'ports': [p for p in news.ports if (p.project_id, p.id) in left],
            'listed': [
                p for p in news.listed if (p.project_id, news.fault_id) in left
            ],
        }
    )


def _for_port(news: PortNews, port: NamedPort) -> PortEvent:
    type = f'doctor.port.{news.stage}'
    traits: dict[str, Trait] = {
        'resource_id': port.id,
        'name': port.name,
        'network_id': port.network_id,
        'device_id': port.device_id,
        'device_owner': port.device_owner,
    }
    if news.stage == 'opened':
        type = PORT_FAILED
        traits |= {
            'service': 'network',
            'status': port.status,
            'data_plane_status': 'DOWN',
        }
    if port.outcome:
        traits['outcome'] = port.outcome
    return PortEvent(
        **_common(news, port.project_id, traits),
        type=type,
        resource_id=port.id,
        fault_opened_at=port.told_at,
        stays_down=port.outcome == 'left_down',
    )


def _for_projects(news: PortNews) -> Iterator[FaultEvent]:
    by_project = collections.defaultdict(list)
    for port in news.listed:
        if port.project_id:
            by_project[port.project_id].append(port)
    for project_id, ports in by_project.items():
        traits: dict[str, Trait] = {
            'port_ids': ','.join(sorted(port.id for port in ports)),
            'port_count': len(ports),
        }
        yield FaultEvent(
            **_common(news, project_id, traits),
            type=f'doctor.fault.{news.stage}',
            resource_id=news.fault_id,
            fault_opened_at=news.opened_at,
            raw={'resources': list(map(_resource, ports))},
        )


def _resource(port: NamedPort) -> dict[str, str]:
    shown = {'id', 'name', 'device_id', 'outcome'}
    return {'type': 'port'} | port.model_dump(include=shown, exclude_none=True)


def _common(
    news: PortNews, project_id: str, traits: Mapping[str, Trait]
) -> dict[str, Any]:
    return {
        'id': str(uuid.uuid4()),
        'at': news.at,
        'audience': project_id,
        'sign': _SIGNS[news.stage],
        'is_onset': news.stage == 'opened',
        'fault_id': news.fault_id,
        'traits': {
            'service': 'doctor',
            'fault_id': news.fault_id,
            'fault_type': news.fault_type,
            'project_id': project_id,
            'tenant_id': project_id,
            **traits,
        },
    }
