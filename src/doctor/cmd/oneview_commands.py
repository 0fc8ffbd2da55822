"""`doctor oneview ...`. They call Ironic and OneView, as doctor.conf says.

Each imports its drivers only when run, so that other commands start quickly.
"""

import argparse
import contextlib
import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from cliff.lister import Lister

from doctor.client import base, text

if TYPE_CHECKING:
    from doctor.drivers.ironic import Node
    from doctor.provisioning.oneview.fleet import Fleet


class _NodesCommand(Lister):
    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        parser.add_argument(
            'nodes', nargs='*', metavar='NODE', help='default: all of them'
        )
        parser.add_argument(
            '--config-file',
            action='append',
            default=[],
            metavar='FILE',
            help='may be repeated; default: /etc/doctor/doctor.conf',
        )
        return parser


class OneViewList(_NodesCommand):
    """Show who holds the server of each node."""

    def take_action(self, args: argparse.Namespace) -> base.Table:
        from doctor.provisioning.oneview.fleet import Stray

        with _fleet(args.config_file) as fleet:
            found = fleet.survey(_chosen(fleet.nodes(), args.nodes))
        rows = []
        for seen in found:
            row = dict.fromkeys(_LISTED) | _naming(seen.node)
            if isinstance(seen, Stray):
                row |= {'owner': 'unknown', 'remark': seen.problem}
            else:
                row |= {
                    'owner': seen.holding.owner.value,
                    'dynamic': seen.claim.dynamic,
                    'server': seen.holding.server.name,
                    'profile': seen.holding.profile_uri,
                    'remark': seen.node.maintenance_reason,
                }
            rows.append(row)
        return base.table(rows, _LISTED)


class OneViewMigrate(_NodesCommand):
    """Move nodes from permanent server profiles to dynamic allocation."""

    _is_complete = True

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        parser.add_argument(
            '--dry-run', action='store_true', help='only show what it would do'
        )
        return parser

    def run(self, parsed_args: argparse.Namespace) -> int:
        super().run(parsed_args)
        return 0 if self._is_complete else 1

    def take_action(self, args: argparse.Namespace) -> base.Table:
        from doctor.provisioning.oneview.migration import Action, Migration

        rows = []
        with _fleet(args.config_file) as fleet:
            migration = Migration(fleet, args.dry_run)
            for seen in fleet.survey(_chosen(fleet.nodes(), args.nodes)):
                plan = migration.move(seen)
                if plan.action in (Action.SKIP, Action.FAIL):
                    self._is_complete = False
                outcome = {'action': plan.action.value, 'reason': plan.reason}
                rows.append(_naming(seen.node) | outcome)
                # Removing a profile takes minutes.
                if plan.action is Action.REMOVE and not args.dry_run:
                    print(f'{seen.node.uuid} is done', file=sys.stderr)
        return base.table(rows, (*_NAMING, 'action', 'reason'))


_NAMING = ('id', 'name', 'state')
_LISTED = (*_NAMING, 'owner', 'dynamic', 'server', 'profile', 'remark')

COMMANDS = {'oneview list': OneViewList, 'oneview migrate': OneViewMigrate}


@contextlib.contextmanager
def _fleet(files: Sequence[str]) -> Iterator['Fleet']:
    from doctor.cmd import options, startup
    from doctor.drivers.errors import CloudError
    from doctor.drivers.oneview.errors import OneViewError
    from doctor.provisioning.oneview.fleet import Fleet

    with startup.checked('doctor'):
        fleet = Fleet(options.load([f'--config-file={f}' for f in files]))
    try:
        yield fleet
    except (CloudError, OneViewError) as error:
        sys.exit(f'doctor: {text.printable(str(error))}')
    finally:
        fleet.oneview.log_out()


def _chosen(nodes: list['Node'], names: Sequence[str]) -> list['Node']:
    chosen = {}
    for name in map(str.strip, names):
        named = [n for n in nodes if name == n.name or name.lower() == n.uuid]
        if not named:
            sys.exit(f'doctor: Ironic has no OneView node {name!r}')
        chosen[named[0].uuid] = named[0]
    return list(chosen.values()) or nodes


def _naming(node: 'Node') -> dict[str, Any]:
    return {'id': node.uuid, 'name': node.name, 'state': node.provision_state}
