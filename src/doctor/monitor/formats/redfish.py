"""The events that a BMC posts to a Redfish subscription."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from doctor.messages import HOST_DOWN
from doctor.monitor.formats import hardware
from doctor.monitor.formats.fields import Fields
from doctor.monitor.formats.redfish_messages import Meaning, key_of
from doctor.monitor.reports import Report

_METRICS = 'MetricValues'
_SYSTEM = re.compile(
    r'.*/systems/[^/]+|(system|server|host)(\.embedded)?[._-]?\d*|', re.I
)


@dataclass(frozen=True)
class Subscription:
    """No event names its host: the URL, its Context or the token must."""

    meanings: Mapping[str, Meaning]
    host_in_url: str = ''
    host_of_token: str = ''

    def split(self, body: object) -> list[Any]:
        envelope = Fields(body)
        if envelope.get('Events') is None and _is_metrics(envelope):
            records: list[Any] = [{_METRICS: 'not stored'}]
        else:
            records = envelope.items('Events')
        context = '' if self.host_in_url else envelope.name('Context')
        return [_in_context(record, context) for record in records]

    def parse(self, item: dict[str, Any]) -> Report:
        record, event = Fields(item), json.dumps(item)
        host = self.host_in_url or record.name('Context') or self.host_of_token
        report = Report(type='metrics', event=event, hostname=host or None)
        if _is_metrics(record):
            return replace(report, status='info', remark='a metric report')
        id = record.required('MessageId')
        remark = record.prose('Message') or id
        report = replace(report, type=id.lower(), remark=remark)
        meaning = self.meanings.get(key_of(id))
        if meaning is None:
            problem = f'{id!r} is not in [redfish] faults or recoveries'
            return replace(report, unclear=problem)
        if meaning.status == 'info':
            return replace(report, status='info')
        report = replace(report, **meaning._asdict())
        if meaning.type != HOST_DOWN:
            return _about_a_part(report, record)
        if key_of(id).startswith('resource'):
            return _about_the_system(report, record)
        return report


def _is_metrics(fields: Fields) -> bool:
    return fields.get(_METRICS) is not None


def _in_context(record: object, context: str) -> object:
    if not (context and isinstance(record, dict)):
        return record
    if Fields(record).prose('Context'):
        return record
    rest = {k: v for k, v in record.items() if k.strip().lower() != 'context'}
    return rest | {'Context': context}


def _about_the_system(report: Report, record: Fields) -> Report:
    """A drive or an outlet is powered off in the same words as a server."""
    resource = _origin(record) or _first_argument(record)
    if _SYSTEM.fullmatch(resource):
        return report
    problem = f'it is about the power of {resource!r}, which is not a system'
    return replace(report, unclear=problem)


def _about_a_part(report: Report, record: Fields) -> Report:
    name, origin = _first_argument(record), _origin(record)
    type = report.type
    if type in hardware.LINKS:
        return replace(report, nic=name or origin)
    if type == hardware.DEGRADED:
        type = hardware.degraded(name, origin)
    return replace(report, type=type, component=name or origin)


def _origin(record: Fields) -> str:
    key = 'OriginOfCondition'
    if isinstance(record.get(key), dict):
        return record.child(key).name('@odata.id').rstrip('/')
    return record.name(key).rstrip('/')


def _first_argument(record: Fields) -> str:
    key = 'MessageArgs'
    arguments = record.get(key)
    if isinstance(arguments, list):
        arguments = next(iter(arguments), None)
    return Fields({key: arguments}).name(key).rstrip('/')
