"""The operators' commands: hosts, faults and reports."""

import argparse
import contextlib
import functools
import os
import uuid

from cliff import lister, show

from doctor.client import text
from doctor.client.base import Calling, Lines, Table, add_limit, record, table
from doctor.client.client import Client
from doctor.client.connection import ClientError, Json

_TOKEN_VARIABLE = 'DOCTOR_MONITOR_TOKEN'  # noqa: S105
_DETAILS = ('component', 'instance_id', 'nic', 'physnet', 'ports')


def find_id(client: Client, name: str) -> str:
    """`name` is a fault's id, or a host for its open or latest one."""
    with contextlib.suppress(ValueError):
        return str(uuid.UUID(name))
    faults = functools.partial(client.faults, host=name)
    found = faults(open=True) or faults(limit=1)
    if not found:
        raise ClientError(f'{name} is no fault and no host with one')
    # That the host is down matters more than whatever else it has.
    outages = [
        f for f in found if (f['scope'], f['response']) == ('host', 'fail')
    ]
    if len(outages or found) > 1:
        each = ', '.join(f'{f["id"]} ({f["subject"]})' for f in found[:10])
        raise ClientError(f'{name} has several faults: {each}')
    return str((outages or found)[0]['id'])


class _OnFault(Calling, show.ShowOne):
    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            'fault', help="a fault's id, or a host for its open or latest one"
        )

    def fault_id(self, args: argparse.Namespace) -> str:
        return find_id(self.app.client, args.fault)


class _OperatorsWord(_OnFault):
    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument('--reason', help='for the timeline')


class HostList(Calling, lister.Lister):
    """List the compute hosts, and why any could not be fenced."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            '--unprotected',
            action='store_true',
            help='only those that could not be fenced',
        )

    def take_action(self, args: argparse.Namespace) -> Table:
        hosts = self.app.client.hosts()
        if args.unprotected:
            hosts = [host for host in hosts if not host['protected']]
        fields = 'name', 'state', 'server_count', 'fault_id', 'aliases'
        return table(hosts, (*fields, 'protected', 'unprotected_reason'))


class HostShow(Calling, show.ShowOne):
    """Show a host, with the servers that Doctor's map has on it."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument('host')

    def take_action(self, args: argparse.Namespace) -> Table:
        host = self.app.client.host(args.host)
        lines = [
            f'{s["id"]}  {s["name"]}  {s["state"]}' for s in host['servers']
        ]
        facts = [f'{k}: {v}' for k, v in (host['bmc'] or {}).items() if v]
        return record(
            host
            | {
                'bmc': Lines(host['bmc'], facts),
                'servers': Lines(host['servers'], lines),
            }
        )


class HostEnrol(Calling, show.ShowOne):
    """Accept the machine behind a host's BMC as that host.

    This is for after its board was replaced or its BMC's address corrected.
    If it is in fact another machine, Doctor would power that one off.
    """

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument('host')
        parser.add_argument('--serial', help='refuse if the BMC gives another')

    def take_action(self, args: argparse.Namespace) -> Table:
        return record(self.app.client.enrol(args.host, args.serial))


class FaultList(Calling, lister.Lister):
    """List faults, newest first."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument('--host')
        parser.add_argument('--state', type=str.lower)
        parser.add_argument('--scope', type=str.lower, help='as host or link')
        parser.add_argument(
            '--open',
            action='store_const',
            const=True,
            help='none that cleared',
        )
        add_limit(parser)

    def take_action(self, args: argparse.Namespace) -> Table:
        faults = self.app.client.faults(
            host=args.host,
            state=args.state,
            scope=args.scope,
            open=args.open,
            limit=args.limit,
        )
        fields = 'id', 'type', 'subject', 'state', 'opened_at', 'reason'
        return table(faults, fields)


class FaultShow(_OnFault):
    """Show a fault with its servers, timeline and deliveries."""

    def take_action(self, args: argparse.Namespace) -> Table:
        return _fault(self.app.client.fault(self.fault_id(args)))


class FaultConfirm(_OperatorsWord):
    """Vouch that a fault's host, or each of a domain's, is powered off.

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


class FaultReport(Calling, show.ShowOne):
    """Report a fault or its end, as a monitor does.

    With DOCTOR_MONITOR_TOKEN and --monitor-url it needs no Keystone.
    """

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument('host', nargs='?', help='or a domain, by the type')
        parser.add_argument('--type', default='compute.host.down')
        parser.add_argument(
            '--status',
            type=str.lower,
            choices=['down', 'suspected', 'up'],
            default='down',
        )
        for detail in _DETAILS:
            parser.add_argument(f'--{detail.replace("_", "-")}')
        parser.add_argument(
            '--fenced',
            action='store_true',
            help='vouch that it is powered off',
        )

    def take_action(self, args: argparse.Namespace) -> Table:
        report = self._reporter().report(
            args.host,
            status=args.status,
            fenced=args.fenced,
            type=args.type,
            **{k: v for k, v in vars(args).items() if v and k in _DETAILS},
        )
        if report['outcome'] != 'accepted':
            raise ClientError(f'stored but not acted on: {report["detail"]}')
        return record({key: report[key] for key in ('id', 'host', 'detail')})

    def _reporter(self) -> Client:
        token = os.environ.get(_TOKEN_VARIABLE, '').strip()
        if not token:
            return self.app.client
        if not self.app.options.monitor_url:
            raise ClientError(f'{_TOKEN_VARIABLE} needs --monitor-url')
        return Client.for_monitor(self.app.options.monitor_url, token)


class ReportList(Calling, lister.Lister):
    """List what monitors said, with the names that match no single host."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument('--host')
        parser.add_argument(
            '--outcome', type=str.lower, help='as unknown_host'
        )
        add_limit(parser)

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
        return table(reports, fields)


def _fault(fault: Json) -> Table:
    return record(
        fault
        | {
            'hosts': Lines(fault['hosts'], text.host_lines(fault)),
            'servers': Lines(fault['servers'], text.server_lines(fault)),
            'ports': Lines(fault['ports'], text.port_lines(fault)),
            'timeline': Lines(fault['timeline'], text.timeline_lines(fault)),
            'deliveries': Lines(
                fault['deliveries'], text.delivery_lines(fault)
            ),
        }
    )
