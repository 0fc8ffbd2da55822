"""The work of `doctor profile`: gather, print and post."""

import argparse
import os
from collections.abc import Callable

from doctor import profiler
from doctor.client import Client
from doctor.client.commands import finding
from doctor.client.connection import Json
from doctor.cmd.profile_settings import Settings
from doctor.profiler import (
    Profile,
    documents,
    fetching,
    page,
    percentiles,
    results,
)
from doctor.profiler.errors import ProfileError
from doctor.profiler.logs import grouping, profiles, reading, ties


class Profiling:
    def __init__(
        self,
        args: argparse.Namespace,
        login: Callable[[], Client],
        say: Callable[[str], None],
    ) -> None:
        if args.faults and (args.last or args.host):
            raise ProfileError(
                'name faults, or use --last and --host; not both'
            )
        for name in args.faults:
            if ('.log' in name or os.sep in name) and os.path.isfile(name):
                raise ProfileError(f'{name} is a file; write --log before it')
        self._settings = settings = Settings(args)
        harvest = reading.read(settings.logs, settings.patterns)
        for remark in harvest.remarks:
            say(remark)
        if args.log and not args.faults:
            self._found = _in_logs(args, settings, harvest.lines)
        else:
            self._found = _of_doctor(args, settings, harvest.lines, login())

    def as_json(self) -> Json:
        return documents.all_as_json(self._found)

    def lines(self, each: bool) -> list[str]:
        is_one = len(self._found) == 1
        width = page.terminal_width()
        pages = [
            profiler.draw(p, width) for p in self._found if each or is_one
        ]
        if not is_one:
            pages.append(percentiles.draw(self._found, width))
        return '\n\n\n'.join('\n'.join(lines) for lines in pages).split('\n')

    def report(self) -> str | None:
        """The verdict that was posted, if that was asked for."""
        settings = self._settings
        if not settings.url:
            return None
        result = results.result(self._found, settings.limit, settings.fields)
        results.post(settings.url, result, settings.token)
        return str(result['criteria'])


def _in_logs(
    args: argparse.Namespace, settings: Settings, lines: list[reading.Line]
) -> list[Profile]:
    faults = grouping.faults_in(lines, settings.gap)
    if not faults:
        raise ProfileError(
            'the logs have no line of a fault; the services may need more '
            'logging, or the lines a --pattern'
        )
    if args.host:
        hosts = [ties.short(grouping.host_of(f) or '') for f in faults]
        wanted = ties.short(args.host.strip())
        faults = [f for f, h in zip(faults, hosts, strict=True) if h == wanted]
        if not faults:
            named = ', '.join(sorted(set(filter(None, hosts)))[:10])
            raise ProfileError(
                f'the logs have no fault of {args.host}; they name '
                + (named or 'no host')
            )
    latest = faults[-args.last :] if args.last else faults
    return [profiles.of_lines(fault, settings.patterns) for fault in latest]


def _of_doctor(
    args: argparse.Namespace,
    settings: Settings,
    lines: list[reading.Line],
    client: Client,
) -> list[Profile]:
    ids = [finding.fault_id(client, name) for name in args.faults]
    if not ids:
        host = finding.host_name(client, args.host)
        latest = client.faults(host=host, limit=args.last or 1)
        ids = [fault['id'] for fault in reversed(latest)]
    if not ids:
        of = f' of {args.host}' if args.host else ''
        raise ProfileError(
            f'Doctor knows no fault{of}; see `doctor fault list`'
        )
    faults = [client.fault(id) for id in dict.fromkeys(ids)]
    reports = fetching.first_reports(client, faults)
    return [
        profiler.of_fault(
            fault,
            report,
            profiles.beside(fault, lines, settings.gap),
            settings.zone,
        )
        for fault, report in zip(faults, reports, strict=True)
    ]
