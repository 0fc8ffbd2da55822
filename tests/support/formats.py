"""What a body means, without a door or a database."""

import types
from typing import NamedTuple

from doctor.inventory.model import Host
from doctor.inventory.names import HostNames
from doctor.monitor.formats import (
    Format,
    alertmanager,
    batch,
    collectd,
    masakari,
    opnfv,
    redfish,
    redfish_messages,
)
from doctor.monitor.formats.options import OPTIONS
from doctor.monitor.reports import Fences, Sender
from doctor.monitor.rules import Rules
from doctor.monitor.verdicts import Cloud, judge
from tests.support.senders import CRASHED_SERVER

_NAMES = HostNames(
    Host(f'compute{n}', (f'compute{n}.example.org',)) for n in range(1, 5)
)
_CLOUD = Cloud(
    _NAMES.candidates, {CRASHED_SERVER: 'compute1'}.get, {'r1': 'r1'}.get
)
_RULES = Rules()


class Said(NamedTuple):
    status: str  # 'fenced', for a proof
    type: str
    subject: str


def format_of(name, host='', **changes):
    """The format of a sample, by the first word of its name."""
    kind = name.partition('-')[0]
    defaults = {
        option.dest: option.default for option in OPTIONS.get(kind, ())
    }
    options = types.SimpleNamespace(**defaults | changes)
    match kind:
        case 'alertmanager':
            return Format(alertmanager.Parser(options), alertmanager.split)
        case 'collectd':
            return Format(collectd.Parser(options))
        case 'masakari':
            return Format(masakari.Parser(options), masakari.split)
        case 'redfish':
            bmc = redfish.Subscription(
                redfish_messages.meanings(options), host
            )
            return Format(bmc.parse, bmc.split)
    return Format(opnfv.parse, opnfv.split)


def reports(name, body, **options):
    read = batch.read(format_of(name, **options), body)
    assert read.bad == []
    return list(read.reports.values())


def verdict_on(report, fences=Fences.STATED):
    sender = Sender('watch', fences)
    return judge(report, sender, _RULES.find(report.type), _CLOUD)


def said(report, fences=Fences.STATED):
    verdict = verdict_on(report, fences)
    if not verdict.meaning:
        return verdict.outcome
    _, subject, status, fenced = verdict.meaning
    return Said('fenced' if fenced else status, report.type, str(subject))


def meaning(name, body, **options):
    return [said(report) for report in reports(name, body, **options)]
