"""`doctor fault ...`, but for `fault report`."""

import argparse
from datetime import datetime

from doctor.client.commands import arguments, finding
from doctor.client.commands.base import Commands, Listing, Showing
from doctor.client.commands.cells import Lines
from doctor.client.connection import Json
from doctor.client.text import joined


class List(Listing):
    """List faults, newest first."""

    fields = 'id', 'type', 'subject', 'state', 'opened_at', 'reason'

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        add = parser.add_argument
        add('--host', help="only this host's, those in a domain's fault too")
        add('--state', type=arguments.word, help='as awaiting_fence or fenced')
        add('--scope', type=arguments.word, help='as host, link or domain')
        add(
            '--open',
            action='store_const',
            const=True,
            help='none that cleared',
        )
        arguments.add_limit(parser)

    def fetch(self, args: argparse.Namespace) -> list[Json]:
        return self.client.faults(
            host=finding.host_name(self.client, args.host),
            state=args.state,
            scope=args.scope,
            open=args.open,
            limit=args.limit,
        )


class Show(Showing):
    """Show a fault with its servers, timeline and deliveries."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument('fault', help=finding.FAULT_HELP)

    def fetch(self, args: argparse.Namespace) -> Json:
        fault = self.call(finding.fault_id(self.client, args.fault), args)
        lines = {
            'hosts': lambda host: joined(host, 'id', 'host', 'state'),
            'servers': _server,
            'ports': _port,
            'deliveries': _delivery,
        }
        return fault | {
            'timeline': Lines(fault['timeline'], timeline_lines(fault)),
            **{key: Lines.each(fault[key], lines[key]) for key in lines},
        }

    def call(self, id: str, args: argparse.Namespace) -> Json:
        return self.client.fault(id)


class _OperatorsWord(Show):
    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        super().add_arguments(parser)
        arguments.add_reason(parser)


class Confirm(_OperatorsWord):
    """Vouch that a fault's host, or each of a domain's, is off.

    Doctor then forces it down, which lets its servers be evacuated. If the
    host is in fact running, they would run twice.
    """

    def call(self, id: str, args: argparse.Namespace) -> Json:
        return self.client.confirm(id, args.reason)


class Clear(_OperatorsWord):
    """Withdraw a fault.

    A fenced host still needs a fresh heartbeat.
    """

    def call(self, id: str, args: argparse.Namespace) -> Json:
        return self.client.clear(id, args.reason)


COMMANDS: Commands = {
    'fault list': List,
    'fault show': Show,
    'fault confirm': Confirm,
    'fault clear': Clear,
}


def timeline_lines(fault: Json) -> list[str]:
    start = datetime.fromisoformat(fault['opened_at'])
    names = {
        server['server_id']: server['name'] for server in fault['servers']
    }
    width = max(len(entry['step']) for entry in fault['timeline'])
    lines = []
    for entry in fault['timeline']:
        offset = (datetime.fromisoformat(entry['at']) - start).total_seconds()
        subject = names.get(entry['server_id']) or entry['host']
        detail = (
            f'{subject}: {entry["detail"]}' if subject else entry['detail']
        )
        lines.append(f'{offset:+9.3f} s  {entry["step"]:{width}}  {detail}')
    return lines


def _server(server: Json) -> str:
    course = joined(server, 'step', 'reason')
    if own := server['evacuation']:
        stage = f'evacuation {joined(own, "stage", "reason")}'
        is_all = server['step'] in ('untouched', 'evacuated', 'left_alone')
        course = stage if is_all else f'{course}; {stage}'
    if server['outcome'] and server['step'] != 'evacuated':
        course += f'; since then {server["outcome"]}'
    return f'{joined(server, "server_id", "name")}  {course}'


def _port(port: Json) -> str:
    return joined(
        port, 'port_id', 'name', 'level', 'mark', 'outcome', 'reason'
    )


def _delivery(delivery: Json) -> str:
    line = '{event_type} for {resource_id}: {state}'.format_map(delivery)
    error = delivery['last_error']
    return f'{line} ({error})' if error else line
