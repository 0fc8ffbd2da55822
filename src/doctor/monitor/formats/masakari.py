"""The notifications of masakari-monitors."""

import json
from dataclasses import replace
from typing import Any

from doctor.messages import HOST_DOWN
from doctor.monitor.formats.fields import Fields
from doctor.monitor.reports import Report

_STATUSES = {'STOPPED': 'down', 'STARTED': 'up'}
# The pairs on which Masakari itself acts.
_CRASHES = {
    'LIFECYCLE/STOPPED_FAILED',
    'IO_ERROR/IO_ERROR_REPORT',
    'QEMU_GUEST_AGENT_ERROR/STOPPED_FAILED',
}
_ORDINARY = (
    'REBOOT/',
    'LIFECYCLE/SHUTDOWN_',
    'LIFECYCLE/RESUMED_',
    'LIFECYCLE/STOPPED_SHUTDOWN',
    'LIFECYCLE/STOPPED_DESTROYED',
    'LIFECYCLE/STOPPED_MIGRATED',
    'LIFECYCLE/STOPPED_SAVED',
    'LIFECYCLE/SUSPENDED_PAUSED',
    'LIFECYCLE/SUSPENDED_MIGRATED',
)


def split(body: object) -> list[Any]:
    request = Fields(body)
    if (notification := request.get('notification')) is None:
        raise request.refusal('notification', 'Field required')
    return [notification]


class Parser:
    """Peers share one user, so any of them takes back what another said."""

    def __init__(self, options: Any) -> None:
        self._normal_means_fenced = bool(options.normal_means_fenced)

    def __call__(self, item: dict[str, Any]) -> Report:
        notification = Fields(item)
        kind = notification.required('type')
        payload = notification.child('payload')
        report = Report(
            type=kind.lower(),
            event=json.dumps(item),
            hostname=notification.required('hostname'),
        )
        match kind.upper():
            case 'COMPUTE_HOST':
                return self._host(report, payload)
            case 'PROCESS':
                return _process(report, payload)
            case 'VM':
                return _server(report, payload)
        problem = f'the type is {kind!r}, not COMPUTE_HOST, PROCESS or VM'
        return replace(report, unclear=problem)

    def _host(self, report: Report, payload: Fields) -> Report:
        power = payload.name('host_status').upper()
        return replace(
            _stopped_or_started(report, payload),
            type=HOST_DOWN,
            says_fenced=self._normal_means_fenced and power == 'NORMAL',
            remark=power and f'host_status {power}',
        )


def _process(report: Report, payload: Fields) -> Report:
    return replace(
        _stopped_or_started(report, payload),
        type='compute.process.down',
        component=payload.name('process_name'),
    )


def _stopped_or_started(report: Report, payload: Fields) -> Report:
    event = payload.required('event')
    if status := _STATUSES.get(event.upper()):
        return replace(report, status=status)
    problem = f'the event is {event!r}, not STOPPED or STARTED'
    return replace(report, unclear=problem)


def _server(report: Report, payload: Fields) -> Report:
    event, detail = payload.required('event'), payload.name('vir_domain_event')
    pair = f'{event}/{detail}'.upper()
    report = replace(
        report, server_id=payload.name('instance_uuid'), remark=pair
    )
    if pair in _CRASHES:
        return replace(report, type='compute.instance.crashed')
    if pair.startswith('LIFECYCLE/STARTED_'):
        return replace(report, type='compute.instance.crashed', status='up')
    if pair.startswith(_ORDINARY):
        return replace(report, status='info')
    return replace(report, unclear=f'{pair} is no crash, and not ordinary')
