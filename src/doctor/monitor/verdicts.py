"""What a report is about, and how far it is believed. No I/O."""

import enum
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, cast, get_args

from doctor.inventory.subjects import Response, Rule, Scope, Status, Subject
from doctor.monitor.reports import Fences, Report, Sender


class Outcome(enum.StrEnum):
    ACCEPTED = 'accepted'
    NO_FAULT = 'no_fault'
    NOT_UNDERSTOOD = 'not_understood'
    NO_HOST = 'no_host'
    UNKNOWN_HOST = 'unknown_host'
    AMBIGUOUS_HOST = 'ambiguous_host'
    FORBIDDEN_HOST = 'forbidden_host'
    UNKNOWN_SERVER = 'unknown_server'
    UNKNOWN_DOMAIN = 'unknown_domain'


class Cloud(NamedTuple):
    """Look-ups in the inventory."""

    candidates: Callable[[str], list[str]]  # the hosts that a name can mean
    host_of: Callable[[str], str | None]  # a server's
    domain: Callable[[str], str | None]  # its name as it is stored


class Meaning(NamedTuple):
    rule: Rule
    subject: Subject
    status: Status
    fenced: bool


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    detail: str
    host: str | None = None
    meaning: Meaning | None = None  # of one that is accepted


class _SetAsideError(Exception):
    def __init__(self, outcome: Outcome, detail: str) -> None:
        super().__init__(detail)
        self.outcome = outcome


def judge(
    report: Report, sender: Sender, rule: Rule | None, cloud: Cloud
) -> Verdict:
    host = ''
    try:
        if report.hostname and _may_concern_a_host(rule):
            host = _host(report.hostname, sender, cloud)
        rule = _understood(report, rule)
        subject = _subject(report, sender, rule, host, cloud)
    except _SetAsideError as why:
        return Verdict(why.outcome, str(why), host or None)
    fenced = rule.is_outage and _proves_a_fence(report, sender)
    meaning = Meaning(rule, subject, cast(Status, report.status), fenced)
    detail = _in_words(report, sender, meaning)
    return Verdict(Outcome.ACCEPTED, detail, subject.host or None, meaning)


def _may_concern_a_host(rule: Rule | None) -> bool:
    return rule is None or rule.scope not in (Scope.DOMAIN, Scope.MONITOR)


def _host(name: str, sender: Sender, cloud: Cloud) -> str:
    hosts = cloud.candidates(name)
    allowed = [cloud.candidates(own) for own in sender.hosts]
    if sender.hosts and not (len(hosts) == 1 and hosts in allowed):
        # The same answer for any other name, so that it reveals none.
        raise _forbidden(sender)
    if not hosts:
        detail = f'Nova has no compute host called {name!r}'
        raise _SetAsideError(Outcome.UNKNOWN_HOST, detail)
    if len(hosts) > 1:
        detail = f'{name!r} could be {" or ".join(hosts[:10])}'
        raise _SetAsideError(Outcome.AMBIGUOUS_HOST, detail)
    return hosts[0]


def _understood(report: Report, rule: Rule | None) -> Rule:
    if report.unclear:
        raise _SetAsideError(Outcome.NOT_UNDERSTOOD, report.unclear)
    if report.status == 'info':
        raise _SetAsideError(Outcome.NO_FAULT, report.remark or 'no fault')
    if rule is None:
        detail = f'no rule is about the type {report.type!r}'
        raise _SetAsideError(Outcome.NOT_UNDERSTOOD, detail)
    if rule.response is Response.IGNORE:
        detail = f'the rule for {report.type} is to ignore it'
        raise _SetAsideError(Outcome.NO_FAULT, detail)
    if report.status not in get_args(Status):
        detail = f'the status is {report.status!r}, not down, suspected or up'
        raise _SetAsideError(Outcome.NOT_UNDERSTOOD, detail)
    return rule


def _subject(
    report: Report, sender: Sender, rule: Rule, host: str, cloud: Cloud
) -> Subject:
    match rule.scope:
        case Scope.MONITOR:
            return Subject(monitor=sender.name, component=report.component)
        case Scope.DOMAIN:
            return Subject(domain=_domain(report, sender, cloud))
        case Scope.SERVER if host or not sender.hosts:
            return _server(_id(report.server_id), host, cloud)
        case Scope.LINK if report.ports and (host or not sender.hosts):
            ports = sorted(set(map(_id, report.ports)))
            return Subject(host=host, ports=tuple(ports))
    if not host:
        raise _SetAsideError(Outcome.NO_HOST, 'it names no host')
    if rule.scope is Scope.LINK:
        return Subject(
            host=host,
            nic=report.nic,
            mac=report.mac.lower(),
            physnet=report.physnet,
        )
    component = '' if rule.is_outage else report.component
    return Subject(host=host, component=component)


def _id(text: str) -> str:
    """As OpenStack writes it; switches and hypervisors differ."""
    try:
        return str(uuid.UUID(text))
    except ValueError:
        return text.lower()


def _domain(report: Report, sender: Sender, cloud: Cloud) -> str:
    if sender.hosts:
        raise _forbidden(sender)
    # To most monitors a switch or a power feed is one more host.
    name = report.domain or report.hostname or ''
    if found := cloud.domain(name):
        return found
    detail = f'there is no domain {name!r}' if name else 'it names no domain'
    raise _SetAsideError(Outcome.UNKNOWN_DOMAIN, detail)


def _server(id: str, named_host: str, cloud: Cloud) -> Subject:
    host = cloud.host_of(id)
    if host and named_host in ('', host):
        return Subject(host=host, server_id=id)
    detail = f'Nova has no server {id} on {named_host or "any host"}'
    raise _SetAsideError(
        Outcome.UNKNOWN_SERVER, detail if id else 'it names no server'
    )


def _forbidden(sender: Sender) -> _SetAsideError:
    detail = f'{sender.name} may report only on {", ".join(sender.hosts)}'
    return _SetAsideError(Outcome.FORBIDDEN_HOST, detail)


def _proves_a_fence(report: Report, sender: Sender) -> bool:
    stated = sender.fences is Fences.STATED and report.says_fenced
    believed = stated or sender.fences is Fences.ALWAYS
    return believed and report.status == 'down'


def _in_words(report: Report, sender: Sender, meaning: Meaning) -> str:
    if not meaning.rule.is_outage:
        news = {'down': 'raised', 'up': 'over'}.get(report.status, 'suspected')
        return f'{meaning.subject}: {report.type} is {news}'
    if report.status != 'down':
        return f'host {report.status}'
    if meaning.fenced:
        return 'host down and fenced'
    if report.says_fenced:
        return f'host down; {sender.name} may not vouch for a fence'
    return 'host down, not known to be off'
