"""Prometheus Alertmanager's webhook, version 4."""

import json
from dataclasses import replace
from typing import Any

from doctor.monitor.formats.fields import Fields
from doctor.monitor.formats.options import lowered
from doctor.monitor.reports import Report

# InstanceDown and TargetDown are left out: a dead exporter is no dead host.
TYPES = {
    'HostDown': 'compute.host.down',
    'NodeDown': 'compute.host.down',
    'HostMemoryErrors': 'compute.host.degraded.memory',
    'HostFanFailed': 'compute.host.degraded.fan',
    'HostPowerSupplyFailed': 'compute.host.degraded.power_supply',
    'HostTooHot': 'compute.host.degraded.temperature',
    'NodeRAIDDegraded': 'compute.host.degraded.disk',
    'ProcessDown': 'compute.process.down',
    'NodeSystemdServiceFailed': 'compute.process.down',
    'ServerCrashed': 'compute.instance.crashed',
    'LinkDown': 'network.link.down',
    'DomainDown': 'domain.down',
    'Watchdog': 'info',
    'InfoInhibitor': 'info',
}
_STATUSES = {'firing': 'down', 'resolved': 'up'}
_CUT_OFF = 'truncatedAlerts'


def split(body: object) -> list[Any]:
    group = Fields(body)
    alerts = group.items('alerts')
    if group.get(_CUT_OFF) in (None, 0, '0', ''):
        return alerts
    missing = {key: group.get(key) for key in (_CUT_OFF, 'groupKey')}
    return [*alerts, missing]


class Parser:
    def __init__(self, options: Any) -> None:
        self._options = options
        self._types = lowered(TYPES) | lowered(options.types)

    def __call__(self, item: dict[str, Any]) -> Report:
        alert, event = Fields(item), json.dumps(item)
        if count := alert.name(_CUT_OFF):
            problem = f'Alertmanager left out {count} alert(s)'
            return Report(
                type='alertmanager.truncated',
                event=event,
                unclear=f'{problem}; set max_alerts to 0',
            )
        labels = alert.child('labels')
        name = labels.required('alertname')
        # A firing group can hold resolved alerts, so only their own counts.
        status = alert.required('status').lower()
        type = labels.word(*self._options.type_labels)
        type = type or self._types.get(name.lower(), '')
        report = self._about(labels, type or name.lower(), event)
        if not type:
            problem = f'{name!r} is not in [alertmanager] types'
            return replace(report, unclear=problem)
        if status not in _STATUSES:
            problem = f'the status is {status!r}, not firing or resolved'
            return replace(report, unclear=problem)
        link = report.ports or report.nic or report.mac or report.physnet
        if type == 'network.link.down' and not link:
            problem = 'no label names the NIC, physical network or port'
            return replace(report, unclear=problem)
        summary = _summary(alert)
        return replace(
            report,
            status='info' if type == 'info' else _STATUSES[status],
            check=alert.word('fingerprint') or _identity(alert),
            remark=f'{name}: {summary}' if summary else name,
        )

    def _about(self, labels: Fields, type: str, event: str) -> Report:
        options = self._options
        port = labels.name(*options.port_labels)
        return Report(
            type=type,
            event=event,
            hostname=labels.name(*options.host_labels) or None,
            domain=labels.name(*options.domain_labels),
            server_id=labels.name(*options.server_labels),
            component=labels.name(*options.component_labels),
            ports=(port,) if port else (),
            nic=labels.name(*options.nic_labels),
            mac=labels.name(*options.mac_labels),
            physnet=labels.name(*options.physnet_labels),
        )


def _summary(alert: Fields) -> str:
    notes = alert.get('annotations')
    if not isinstance(notes, dict):
        return ''
    return Fields(notes).prose('summary', 'description')


def _identity(alert: Fields) -> str:
    """What the fingerprint is a digest of."""
    return json.dumps(alert.get('labels'), sort_keys=True)
