"""collectd's notifications, as its write_http plugin sends them."""

import json
from dataclasses import replace
from typing import Any

from doctor.core.http.errors import BadRequestError
from doctor.monitor.formats import hardware
from doctor.monitor.formats.fields import Fields
from doctor.monitor.formats.options import lowered
from doctor.monitor.reports import Report

TYPES = {
    'collectd_ovs_events_gauge': 'network.link.down',
    'collectd_connectivity_gauge': 'network.link.down',
    'collectd_processes_ps_count': 'compute.process.down',
    'collectd_procevent_gauge': 'compute.process.down',
    'collectd_mcelog_errors': 'compute.host.degraded.memory',
}
_OVSDB_LOST = 'collectd_ovs_events_'
_IPMI = 'collectd_ipmi_'
_STATUSES = {'failure': 'down', 'warning': 'down', 'okay': 'up'}
_ASSERTIONS = {'true': 'down', 'false': 'up'}


class Parser:
    def __init__(self, options: Any) -> None:
        self._types = TYPES | lowered(options.types)

    def __call__(self, item: dict[str, Any]) -> Report:
        notification = Fields(item)
        if notification.get('values') is not None:
            raise BadRequestError(
                'this is a metric; set "Metrics false" and '
                '"Notifications true" in write_http'
            )
        labels = notification.child('labels')
        notes = notification.child('annotations')
        name = labels.required('alertname').lower()
        instance = labels.name(*_plugin_labels(name, labels))
        report = Report(
            type=name,
            event=json.dumps(item),
            hostname=labels.name('instance') or None,
            component=instance,
            check=f'{name}/{instance.casefold()}/{labels.word("type")}',
            remark=notes.prose('summary'),
        )
        # It has moved from the labels to the annotations since 5.13.
        severity = labels.word('severity') or notes.word('severity')
        type = notes.word('doctor_type') or self._types.get(name)
        if type == 'info':
            return replace(report, status='info')
        if name.startswith(_IPMI):
            type = type or hardware.degraded(name.removeprefix(_IPMI))
            # collectd's threshold plugin can watch the sensors' values too.
            if notes.get('CurrentValue') is None:
                return _bmc_event(replace(report, type=type), notes)
        elif name == _OVSDB_LOST and not type:
            type = 'compute.process.down'
            report = replace(report, component='ovsdb-server')
        if not type:
            problem = f'{name!r} is not in [collectd] types'
            return replace(report, unclear=problem)
        if labels.word('type') == 'corrected_memory_errors':
            type += '.corrected'  # so that a rule can tell them apart
        report = replace(report, type=type, status=_STATUSES.get(severity, ''))
        if not report.status:
            problem = f'severity {severity!r} is not FAILURE, WARNING or OKAY'
            return replace(report, unclear=problem)
        return _link(report, notes) if type in hardware.LINKS else report


def _plugin_labels(name: str, labels: Fields) -> list[str]:
    """A label named after the plugin holds the process, sensor or NIC."""
    keys = labels.keys()
    return [key for key in keys if key and name.startswith(f'collectd_{key}')]


def _link(report: Report, notes: Fields) -> Report:
    if port := notes.name('iface-id'):
        return replace(report, component='', ports=(port,))
    if not report.component:
        return replace(report, unclear='it names no interface')
    return replace(report, component='', nic=report.component)


def _bmc_event(report: Report, notes: Fields) -> Report:
    """Its collectd severity is the same when it is raised and cleared."""
    if notes.get('offset') is not None:
        problem = 'a discrete sensor is always OKAY, even for a failed part'
        return replace(report, unclear=problem)
    status = _ASSERTIONS.get(notes.word('assert'))
    if status is None:
        return replace(report, unclear='assert is neither true nor false')
    threshold = ' '.join(notes.word('severity').replace('-', ' ').split())
    if 'non critical' in threshold:
        return replace(report, status='info')
    # Falling back below one threshold says nothing of the others.
    return replace(report, status=status, check=threshold)
