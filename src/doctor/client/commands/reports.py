"""What monitors say and see: `fault report`, `report list`, `probe list`."""

import argparse
import os

from doctor.client import Client, ClientError
from doctor.client.commands import arguments, finding
from doctor.client.commands.base import Commands, Listing, Showing
from doctor.client.commands.cells import Lines
from doctor.client.connection import Json

_TOKEN_VARIABLE = 'DOCTOR_MONITOR_TOKEN'  # noqa: S105
_HOSTS_SHOWN = 10
_DETAILS = {
    'cause': 'in words, for the timeline',
    'check_id': 'which of your checks saw it',
    'component': 'the part that failed, as FAN1',
    'domain': 'the fault domain',
    'instance_id': 'the server',
    'nic': 'the interface whose link failed',
    'mac': 'or its address',
    'physnet': 'the physical network that is cut off',
    'ports': "the ports' ids, with commas between them",
}


class Send(Showing):
    """Report a fault or its end, as a monitor does.

    With DOCTOR_MONITOR_TOKEN and --monitor-url it needs no Keystone.
    """

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        add = parser.add_argument
        add('host', nargs='?', help='or a domain, by the type')
        add('--type', default='compute.host.down', help='default: %(default)s')
        add(
            '--status',
            type=arguments.word,
            choices=['down', 'suspected', 'up'],
            default='down',
            help='default: down',
        )
        add('--fenced', action='store_true', help='vouch that it is off')
        details = parser.add_argument_group('details, as the type needs them')
        for name, help in _DETAILS.items():
            details.add_argument(f'--{name.replace("_", "-")}', help=help)

    def fetch(self, args: argparse.Namespace) -> Json:
        report = self._reporter().report(
            args.host,
            status=args.status,
            fenced=args.fenced,
            type=args.type,
            **{k: v for k, v in vars(args).items() if v and k in _DETAILS},
        )
        if report['outcome'] != 'accepted':
            detail = f'stored but not acted on: {report["detail"]}'
            raise ClientError(detail, 400)
        return {key: report[key] for key in ('id', 'host', 'detail')}

    def _reporter(self) -> Client:
        token = os.environ.get(_TOKEN_VARIABLE, '').strip()
        if not token:
            return self.client
        if not (url := self.app.options.monitor_url):
            raise ClientError(
                f'{_TOKEN_VARIABLE} is set; give --monitor-url, or unset it'
            )
        return Client.for_monitor(url, token, os.environ.get('OS_CACERT'))


class List(Listing):
    """List what monitors said, acted on or not, newest first."""

    fields = 'received_at', 'sender', 'hostname', 'host', 'outcome', 'detail'

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument('--host', help='only those about this host')
        parser.add_argument(
            '--outcome',
            type=arguments.word,
            help='as accepted, or unknown_host for names that match none',
        )
        arguments.add_limit(parser)

    def fetch(self, args: argparse.Namespace) -> list[Json]:
        return self.client.reports(
            host=finding.host_name(self.client, args.host),
            outcome=args.outcome,
            limit=args.limit,
        )


class ListProbes(Listing):
    """List the monitors that probe, and the hosts that they miss."""

    fields = 'witness', 'running', 'seen_at', 'answering', 'not_answering'

    def fetch(self, args: argparse.Namespace) -> list[Json]:
        return [
            probe | {'not_answering': _in_brief(probe['not_answering'])}
            for probe in self.client.probes()
        ]


def _in_brief(hosts: list[str]) -> Lines:
    rest = len(hosts[_HOSTS_SHOWN:])
    more = [f'and {rest:,} more; -f json has all'] if rest else []
    return Lines(hosts, hosts[:_HOSTS_SHOWN] + more)


COMMANDS: Commands = {
    'fault report': Send,
    'report list': List,
    'probe list': ListProbes,
}
