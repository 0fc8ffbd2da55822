"""`doctor host ...`."""

import argparse
import time

from doctor.client import ClientError
from doctor.client.commands import arguments
from doctor.client.commands.base import Commands, Listing, Showing
from doctor.client.commands.cells import Lines
from doctor.client.commands.progress import POLL_SECONDS
from doctor.client.connection import Json
from doctor.client.text import joined


class List(Listing):
    """List the hosts, and why any could not be fenced."""

    fields = (
        'name',
        'state',
        'server_count',
        'fault_id',
        'aliases',
        'protected',
        'unprotected_reason',
    )

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            '--unprotected',
            action='store_true',
            help='only those that could not be fenced',
        )
        arguments.add_limit(parser)

    def fetch(self, args: argparse.Namespace) -> list[Json]:
        if not args.unprotected:
            return self.client.hosts(limit=args.limit)
        found = [h for h in self.client.hosts() if not h['protected']]
        return found[: args.limit]


class _OnHost(Showing):
    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument('host', help='by any of its names')


class Show(_OnHost):
    """Show a host, with its BMC and its servers."""

    def fetch(self, args: argparse.Namespace) -> Json:
        host = self.client.host(args.host)
        facts = [f'{k}: {v}' for k, v in (host['bmc'] or {}).items() if v]
        return host | {
            'bmc': Lines(host['bmc'], facts),
            'servers': Lines.each(
                host['servers'], lambda s: joined(s, 'id', 'name', 'state')
            ),
        }


class Domains(_OnHost):
    """Read a host's fault domains from Placement."""

    def fetch(self, args: argparse.Namespace) -> Json:
        return self.client.host_domains(args.host)


class Set(_OnHost):
    """Replace all of a host's fault domains."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        super().add_arguments(parser)
        which = parser.add_mutually_exclusive_group(required=True)
        which.add_argument(
            '--domain',
            dest='domains',
            action='append',
            default=[],
            metavar='DOMAIN',
            help='its name or id; may be repeated',
        )
        which.add_argument(
            '--no-domain', action='store_true', help='take it out of all'
        )
        parser.add_argument(
            '--generation',
            type=int,
            metavar='N',
            help='refuse if it has changed since `doctor host domains` gave '
            'this one',
        )

    def fetch(self, args: argparse.Namespace) -> Json:
        generation = args.generation
        if generation is None:
            now = self.client.host_domains(args.host)
            generation = now['resource_provider_generation']
        return self.client.set_host_domains(
            args.host, args.domains, generation
        )


class Enrol(_OnHost):
    """Accept the machine behind a host's BMC as that host.

    This is for after its board was replaced or its BMC's address corrected.
    If it is in fact another machine, Doctor would power that one off.
    """

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument('--serial', help='refuse if the BMC gives another')

    def fetch(self, args: argparse.Namespace) -> Json:
        self.app.progress.status = 'Waiting for the BMC to be read'
        return self.client.enrol(args.host, args.serial)


class PowerOn(_OnHost):
    """Start a fenced host by its BMC."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        super().add_arguments(parser)
        arguments.add_reason(parser)
        parser.add_argument(
            '--wait', action='store_true', help='until the BMC reads on'
        )

    def fetch(self, args: argparse.Namespace) -> Json:
        fault = self.client.power_on(args.host, args.reason)
        if args.wait:
            self.app.progress.announce('Waiting for the BMC to read on')
        while args.wait and not (_is_on(fault) or fault['closed_at']):
            time.sleep(POLL_SECONDS)
            fault = self.client.fault(fault['id'])
        return _briefly(fault)


class TakeBack(_OnHost):
    """Lift forced-down and revive a returned host's servers.

    It is needed with `[inspector] take_back = manual`.
    """

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        super().add_arguments(parser)
        arguments.add_reason(parser)

    def fetch(self, args: argparse.Namespace) -> Json:
        return _briefly(self.client.take_back(args.host, args.reason))


COMMANDS: Commands = {
    'host list': List,
    'host show': Show,
    'host domains': Domains,
    'host set': Set,
    'host enrol': Enrol,
    'host power-on': PowerOn,
    'host take-back': TakeBack,
}


def _is_on(fault: Json) -> bool:
    steps = 'power_on_asked', 'powered_on', 'power_on_failed'
    *_, last = (entry for entry in fault['timeline'] if entry['step'] in steps)
    if last['step'] == 'power_on_failed':
        raise ClientError(
            f'{last["detail"]}; see its BMC in `doctor host show '
            f'{fault["host"]}`'
        )
    return bool(last['step'] == 'powered_on')


def _briefly(fault: Json) -> Json:
    fields = {key: fault[key] for key in ('host', 'state', 'reason')}
    return {'fault_id': fault['id'], **fields}
