"""The operators' commands for fault domains."""

import argparse
from collections.abc import Callable, Sequence

from cliff import command, lister, show

from doctor.client.base import Calling, Table, record, table
from doctor.client.connection import ClientError, Json

_HOSTS_HELP = 'by any of their names, with spaces or commas between them'


class _OnDomain(Calling):
    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument('domain', help='its name or id')


class _OnHosts(_OnDomain, show.ShowOne):
    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument('hosts', nargs='+', help=_HOSTS_HELP)


class DomainCreate(Calling, show.ShowOne):
    """Create a fault domain, as a new aggregate in Placement."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument('name')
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

    def take_action(self, args: argparse.Namespace) -> Table:
        hosts = _split(args.hosts)
        return record(
            self.app.client.create_domain(args.name, args.kind, hosts)
        )


class DomainAdopt(Calling, show.ShowOne):
    """Make a fault domain of an aggregate that exists, without changing it."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            'aggregate', help="its name or id in Nova, or Placement's UUID"
        )
        parser.add_argument('--name', help='by default, its name in Nova')
        _add_kind(parser)

    def take_action(self, args: argparse.Namespace) -> Table:
        return record(
            self.app.client.adopt_domain(args.aggregate, args.kind, args.name)
        )


class DomainList(Calling, lister.Lister):
    """List the fault domains."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument('--kind', help='as rack')

    def take_action(self, args: argparse.Namespace) -> Table:
        domains = self.app.client.domains(kind=args.kind)
        return table(domains, ('id', 'name', 'kind', 'source', 'hosts'))


class DomainShow(_OnDomain, show.ShowOne):
    """Show a fault domain, with the hosts that its fault would cover."""

    def take_action(self, args: argparse.Namespace) -> Table:
        return record(self.app.client.domain(args.domain))


class DomainDelete(_OnDomain):
    """Delete a fault domain. An adopted aggregate is left as it is."""

    def take_action(self, args: argparse.Namespace) -> None:
        self.app.client.delete_domain(args.domain)


class DomainAdd(_OnHosts):
    """Put hosts in a fault domain."""

    def take_action(self, args: argparse.Namespace) -> Table:
        return _one_by_one(self.app.client.add_to_domain, args)


class DomainRemove(_OnHosts):
    """Take hosts out of a fault domain."""

    def take_action(self, args: argparse.Namespace) -> Table:
        return _one_by_one(self.app.client.remove_from_domain, args)


COMMANDS: dict[str, type[command.Command]] = {
    'domain add': DomainAdd,
    'domain adopt': DomainAdopt,
    'domain create': DomainCreate,
    'domain delete': DomainDelete,
    'domain list': DomainList,
    'domain remove': DomainRemove,
    'domain show': DomainShow,
}


def _add_kind(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        '--kind',
        default='other',
        help='such as rack, switch, power or storage (default: other)',
    )


def _split(words: Sequence[str]) -> list[str]:
    return ' '.join(words).replace(',', ' ').replace(';', ' ').split()


def _one_by_one(
    change: Callable[[str, str], Json], args: argparse.Namespace
) -> Table:
    if not (hosts := _split(args.hosts)):
        raise ClientError('name at least one host')
    for done, host in enumerate(hosts):
        try:
            domain = change(args.domain, host)
        except ClientError as error:
            if not done:
                raise
            left = ', '.join(hosts[done:])
            raise ClientError(f'{error}; not done for {left}') from error
    return record(domain)
