"""The work of `doctor profile`: gather, print and post."""

import argparse
import json
import os
import sys
from collections.abc import Callable, Sequence

from doctor import profiler
from doctor.client import Client, fault_commands
from doctor.client.text import printable
from doctor.cmd.profile_settings import Settings
from doctor.profiler import (
    Profile,
    documents,
    drawing,
    fetching,
    page,
    percentiles,
    results,
)
from doctor.profiler.errors import ProfileError
from doctor.profiler.logs import grouping, profiles, reading, ties


def run(args: argparse.Namespace, login: Callable[[], Client]) -> None:
    if args.faults and (args.last or args.host):
        raise ProfileError('name faults, or use --last and --host; not both')
    for name in args.faults:
        if ('.log' in name or os.sep in name) and os.path.isfile(name):
            raise ProfileError(f'{name} is a file; write --log before it')
    settings = Settings(args)
    harvest = reading.read(settings.logs, settings.patterns)
    for remark in harvest.remarks:
        print(printable(remark), file=sys.stderr)
    if args.log and not args.faults:
        found = _in_logs(args, settings, harvest.lines)
    else:
        found = _of_doctor(args, settings, harvest.lines, login())
    if args.format == 'json':
        print(json.dumps(documents.all_as_json(found), indent=2))
    else:
        _show(found, args.each)
    if settings.url:
        sys.stdout.flush()
        result = results.result(found, settings.limit, settings.fields)
        results.post(settings.url, result, settings.token)
        print(f'Stored as a {result["criteria"]}.', file=sys.stderr)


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
    ids = [fault_commands.find_id(client, name) for name in args.faults]
    if not ids:
        latest = client.faults(host=args.host, limit=args.last or 1)
        ids = [fault['id'] for fault in reversed(latest)]
    if not ids:
        of = f' of {args.host}' if args.host else ''
        raise ProfileError(f'Doctor knows no fault{of}')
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


def _show(found: Sequence[Profile], each: bool) -> None:
    is_one = len(found) == 1
    width = page.terminal_width()
    pages = [profiler.draw(p, width) for p in found if each or is_one]
    if not is_one:
        pages.append(percentiles.draw(found, width))
    text = '\n\n\n'.join('\n'.join(lines) for lines in pages)
    print(drawing.encodable(text, sys.stdout.encoding))
