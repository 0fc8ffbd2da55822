"""`doctor domain ...`."""

import argparse
from collections.abc import Callable

from doctor.client import ClientError
from doctor.client.commands import arguments
from doctor.client.commands.base import (
    Acting,
    Command,
    Commands,
    Listing,
    Showing,
)
from doctor.client.commands.parser import UsageError
from doctor.client.connection import Json

_HOSTS_HELP = 'by any of their names, with spaces or commas between them'


class _OnDomain(Command):
    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument('domain', help='its name or id')


class _OnHosts(Showing, _OnDomain):
    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            'hosts', nargs='+', metavar='HOST', help=_HOSTS_HELP
        )


class Create(Showing):
    """Create a fault domain, as a new aggregate in Placement."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument('name', help='as rack1')
        parser.add_argument(
            '--host',
            '--hosts',
            dest='hosts',
            metavar='HOST',
            nargs='+',
            action='extend',
            default=[],
            help=_HOSTS_HELP,
        )
        _add_kind(parser)

    def fetch(self, args: argparse.Namespace) -> Json:
        hosts = arguments.names_in(args.hosts)
        return self.client.create_domain(args.name, args.kind, hosts)


class Adopt(Showing):
    """Make a fault domain of an aggregate that exists.

    The aggregate is not changed.
    """

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            'aggregate', help="its name or id in Nova, or Placement's UUID"
        )
        parser.add_argument('--name', help='by default, its name in Nova')
        _add_kind(parser)

    def fetch(self, args: argparse.Namespace) -> Json:
        return self.client.adopt_domain(args.aggregate, args.kind, args.name)


class List(Listing):
    """List the fault domains."""

    fields = 'id', 'name', 'kind', 'source', 'hosts'

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument('--kind', help='as rack')
        arguments.add_limit(parser)

    def fetch(self, args: argparse.Namespace) -> list[Json]:
        return self.client.domains(kind=args.kind, limit=args.limit)


class Show(Showing, _OnDomain):
    """Show a fault domain, with its hosts."""

    def fetch(self, args: argparse.Namespace) -> Json:
        return self.client.domain(args.domain)


class Delete(Acting, _OnDomain):
    """Delete a fault domain.

    An adopted aggregate is left as it is.
    """

    def act(self, args: argparse.Namespace) -> None:
        self.client.delete_domain(args.domain)


class Add(_OnHosts):
    """Put hosts in a fault domain."""

    def fetch(self, args: argparse.Namespace) -> Json:
        return _one_by_one(self.client.add_to_domain, args)


class Remove(_OnHosts):
    """Take hosts out of a fault domain."""

    def fetch(self, args: argparse.Namespace) -> Json:
        return _one_by_one(self.client.remove_from_domain, args)


COMMANDS: Commands = {
    'domain list': List,
    'domain show': Show,
    'domain create': Create,
    'domain adopt': Adopt,
    'domain add': Add,
    'domain remove': Remove,
    'domain delete': Delete,
}


def _add_kind(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        '--kind',
        default='other',
        help='such as rack, switch, power or storage (default: other)',
    )


def _one_by_one(
    change: Callable[[str, str], Json], args: argparse.Namespace
) -> Json:
    if not (hosts := arguments.names_in(args.hosts)):
        raise UsageError('name at least one host')
    for done, host in enumerate(hosts):
        try:
            domain = change(args.domain, host)
        except ClientError as error:
            if not done:
                raise
            left = ', '.join(hosts[done:])
            raise ClientError(
                f'{error}; not done for {left}', error.status
            ) from error
    return domain
