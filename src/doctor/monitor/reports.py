"""What a report says, who said it, and how far it is believed."""

import enum
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from doctor.messages import HOST_DOWN


class Fences(enum.StrEnum):
    """When a sender's report counts as proof that the host is off."""

    NEVER = 'never'
    STATED = 'stated'
    ALWAYS = 'always'


class Outcome(enum.StrEnum):
    ACCEPTED = 'accepted'
    NOT_UNDERSTOOD = 'not_understood'
    NO_HOST = 'no_host'
    UNKNOWN_HOST = 'unknown_host'
    AMBIGUOUS_HOST = 'ambiguous_host'
    FORBIDDEN_HOST = 'forbidden_host'


@dataclass(frozen=True)
class Sender:
    name: str
    fences: Fences = Fences.NEVER
    hosts: Sequence[str] = ()  # empty: any host


@dataclass(frozen=True)
class Report:
    type: str
    hostname: str | None
    status: str
    says_fenced: bool
    event: str  # the JSON that was sent


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    detail: str
    host: str | None = None
    down: bool = False
    fenced: bool = False


def judge(
    report: Report, sender: Sender, candidates: Callable[[str], list[str]]
) -> Verdict:
    if not report.hostname:
        return Verdict(Outcome.NO_HOST, 'details.hostname is missing')
    hosts = candidates(report.hostname)
    if sender.hosts and not _may_report(sender, hosts, candidates):
        # The same answer for any other name, so that it reveals none.
        detail = f'{sender.name} may report only on {", ".join(sender.hosts)}'
        return Verdict(Outcome.FORBIDDEN_HOST, detail)
    if not hosts:
        detail = f'Nova has no compute host called {report.hostname!r}'
        return Verdict(Outcome.UNKNOWN_HOST, detail)
    if len(hosts) > 1:
        detail = f'{report.hostname!r} could be {" or ".join(hosts[:10])}'
        return Verdict(Outcome.AMBIGUOUS_HOST, detail)
    return _meaning(report, sender, hosts[0])


def _may_report(
    sender: Sender, hosts: list[str], candidates: Callable[[str], list[str]]
) -> bool:
    return len(hosts) == 1 and any(
        candidates(allowed) == hosts for allowed in sender.hosts
    )


def _meaning(report: Report, sender: Sender, host: str) -> Verdict:
    if report.type != HOST_DOWN:
        detail = f'Doctor acts on type {HOST_DOWN}, not {report.type!r}'
        return Verdict(Outcome.NOT_UNDERSTOOD, detail, host)
    if report.status == 'up':
        return Verdict(Outcome.ACCEPTED, 'host up', host)
    if report.status != 'down':
        detail = f'details.status is {report.status!r}, not down or up'
        return Verdict(Outcome.NOT_UNDERSTOOD, detail, host)
    fenced = sender.fences is Fences.ALWAYS or (
        sender.fences is Fences.STATED and report.says_fenced
    )
    if fenced:
        detail = 'host down and fenced'
    elif report.says_fenced:
        detail = f'host down; {sender.name} may not vouch for a fence'
    else:
        detail = 'host down, not known to be off'
    return Verdict(Outcome.ACCEPTED, detail, host, down=True, fenced=fenced)
