"""The commands of `doctor` that call a running Doctor."""

import argparse
import functools
import os
import uuid
from collections.abc import Sequence
from typing import Any

from cliff import app, columns, command, lister, show

from doctor.client import text
from doctor.client.client import Client, ClientError, Json

Table = tuple[Sequence[str], list[Any]]

_TOKEN_VARIABLE = 'DOCTOR_MONITOR_TOKEN'  # noqa: S105


class ClientApp(app.App):
    DEFAULT_VERBOSE_LEVEL = 0  # warnings and errors

    def build_option_parser(
        self, description: Any, version: Any, argparse_kwargs: Any = None
    ) -> Any:
        parser = super().build_option_parser(
            description, version, {'allow_abbrev': False}
        )
        for option, variable, help in (
            ('--os-cloud', 'OS_CLOUD', 'an entry of clouds.yaml'),
            ('--api-url', 'DOCTOR_API_URL', "in place of the catalog's"),
            (
                '--monitor-url',
                'DOCTOR_MONITOR_URL',
                "in place of the catalog's",
            ),
        ):
            parser.add_argument(
                option,
                default=os.environ.get(variable),
                help=f'{help} (or set {variable})',
            )
        return parser

    @functools.cached_property
    def client(self) -> Client:
        import openstack.config  # slow, and `--help` can do without

        if not self.options.os_cloud and 'OS_AUTH_URL' not in os.environ:
            raise ClientError(
                'no cloud is named; use --os-cloud or OS_AUTH_URL'
            )
        cloud = openstack.config.OpenStackConfig().get_one(
            self.options.os_cloud
        )
        return Client(
            cloud.get_session(),
            api_url=self.options.api_url,
            monitor_url=self.options.monitor_url,
            interface=cloud.config.get('interface') or 'public',
            region_name=cloud.region_name or None,
        )


class _Lines(columns.FormattableColumn[Any]):
    """Lines for people, and the whole structure for JSON and YAML."""

    def __init__(self, value: Any, lines: Sequence[str]) -> None:
        super().__init__(value)
        self._lines = lines

    def human_readable(self) -> str:
        return '\n'.join(map(text.printable, self._lines))


class _Calling(command.Command):
    app: ClientApp

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        self.add_arguments(parser)
        return parser

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        """Most commands have some."""


class _OnFault(_Calling, show.ShowOne):
    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            'fault', help="a fault's id, or a host for its latest fault"
        )

    def fault_id(self, args: argparse.Namespace) -> str:
        try:
            return str(uuid.UUID(args.fault))
        except ValueError:
            latest = self.app.client.faults(host=args.fault, limit=1)
        if not latest:
            raise ClientError(f'{args.fault} is no fault and no host with one')
        return str(latest[0]['id'])


class _OperatorsWord(_OnFault):
    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument('--reason', help='for the timeline')


class HostList(_Calling, lister.Lister):
    """List the compute hosts."""

    def take_action(self, args: argparse.Namespace) -> Table:
        fields = 'name', 'state', 'server_count', 'fault_id', 'aliases'
        return _table(self.app.client.hosts(), fields)


class HostShow(_Calling, show.ShowOne):
    """Show a host, with the servers that Doctor's map has on it."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument('host')

    def take_action(self, args: argparse.Namespace) -> Table:
        host = self.app.client.host(args.host)
        lines = [
            f'{s["id"]}  {s["name"]}  {s["state"]}' for s in host['servers']
        ]
        return _record(host | {'servers': _Lines(host['servers'], lines)})


class FaultList(_Calling, lister.Lister):
    """List faults, newest first."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument('--host')
        parser.add_argument('--state', type=str.lower)
        parser.add_argument(
            '--open',
            action='store_const',
            const=True,
            help='none that cleared',
        )
        _add_limit(parser)

    def take_action(self, args: argparse.Namespace) -> Table:
        faults = self.app.client.faults(
            host=args.host, state=args.state, open=args.open, limit=args.limit
        )
        return _table(faults, ('id', 'host', 'state', 'opened_at', 'reason'))


class FaultShow(_OnFault):
    """Show a fault with its servers, timeline and deliveries."""

    def take_action(self, args: argparse.Namespace) -> Table:
        return _fault(self.app.client.fault(self.fault_id(args)))


class FaultConfirm(_OperatorsWord):
    """Vouch that a fault's host is powered off.

    Doctor then forces it down, which lets its servers be evacuated. If the
    host is in fact running, they would run twice.
    """

    def take_action(self, args: argparse.Namespace) -> Table:
        return _fault(
            self.app.client.confirm(self.fault_id(args), args.reason)
        )


class FaultClear(_OperatorsWord):
    """Withdraw a fault. A fenced host still needs a fresh heartbeat."""

    def take_action(self, args: argparse.Namespace) -> Table:
        return _fault(self.app.client.clear(self.fault_id(args), args.reason))


class FaultReport(_Calling, show.ShowOne):
    """Report a host down or up, as a monitor does.

    With DOCTOR_MONITOR_TOKEN and --monitor-url it needs no Keystone.
    """

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument('host')
        parser.add_argument(
            '--status', type=str.lower, choices=['down', 'up'], default='down'
        )
        parser.add_argument(
            '--fenced',
            action='store_true',
            help='vouch that it is powered off',
        )

    def take_action(self, args: argparse.Namespace) -> Table:
        report = self._reporter().report(
            args.host, status=args.status, fenced=args.fenced
        )
        if report['outcome'] != 'accepted':
            raise ClientError(f'stored but not acted on: {report["detail"]}')
        return _record({key: report[key] for key in ('id', 'host', 'detail')})

    def _reporter(self) -> Client:
        token = os.environ.get(_TOKEN_VARIABLE, '').strip()
        if not token:
            return self.app.client
        if not self.app.options.monitor_url:
            raise ClientError(f'{_TOKEN_VARIABLE} needs --monitor-url')
        return Client.for_monitor(self.app.options.monitor_url, token)


class ReportList(_Calling, lister.Lister):
    """List what monitors said, with the names that match no single host."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument('--host')
        parser.add_argument(
            '--outcome', type=str.lower, help='as unknown_host'
        )
        _add_limit(parser)

    def take_action(self, args: argparse.Namespace) -> Table:
        reports = self.app.client.reports(
            host=args.host, outcome=args.outcome, limit=args.limit
        )
        fields = (
            'received_at',
            'sender',
            'hostname',
            'host',
            'outcome',
            'detail',
        )
        return _table(reports, fields)


def _add_limit(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        '--limit', type=int, default=100, help='rows to show (default: 100)'
    )


def _fault(fault: Json) -> Table:
    return _record(
        fault
        | {
            'servers': _Lines(fault['servers'], text.server_lines(fault)),
            'timeline': _Lines(fault['timeline'], text.timeline_lines(fault)),
            'deliveries': _Lines(
                fault['deliveries'], text.delivery_lines(fault)
            ),
        }
    )


def _table(items: list[Json], fields: Sequence[str]) -> Table:
    return fields, [[_cell(item[field]) for field in fields] for item in items]


def _record(item: Json) -> Table:
    return list(item), [_cell(value) for value in item.values()]


def _cell(value: object) -> object:
    if value is None:
        return _Lines(None, [])
    if isinstance(value, list):
        return _Lines(value, [', '.join(value)])
    if isinstance(value, str) and not value.isprintable():
        return _Lines(value, [value])
    return value
