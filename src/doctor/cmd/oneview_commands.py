"""`doctor oneview ...`. They call Ironic and OneView, as doctor.conf says.

Each imports its drivers only when run, so that other commands start quickly.
"""

import argparse
import contextlib
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from doctor.client import ClientError
from doctor.client.commands.arguments import add_config_file
from doctor.client.commands.base import Commands, Listing
from doctor.client.connection import Json

if TYPE_CHECKING:
    from doctor.drivers.ironic import Node
    from doctor.provisioning.oneview.fleet import Fleet

_NAMING = 'id', 'name', 'state'


class _NodesCommand(Listing):
    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            'nodes', nargs='*', metavar='NODE', help='default: all of them'
        )
        add_config_file(parser)


class OneViewList(_NodesCommand):
    """Show who holds each node's server in OneView."""

    fields = *_NAMING, 'owner', 'dynamic', 'server', 'profile', 'remark'

    def fetch(self, args: argparse.Namespace) -> list[Json]:
        from doctor.provisioning.oneview.fleet import Stray

        with _fleet(args.config_file) as fleet:
            found = fleet.survey(_chosen(fleet.nodes(), args.nodes))
        rows = []
        for seen in found:
            row = dict.fromkeys(self.fields) | _naming(seen.node)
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
        return rows


class OneViewMigrate(_NodesCommand):
    """Move nodes to dynamic allocation in OneView.

    It removes their permanent server profiles. The exit code is 1 if a node
    was skipped or failed.
    """

    fields = *_NAMING, 'action', 'reason'

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            '--dry-run', action='store_true', help='only show what it would do'
        )

    def fetch(self, args: argparse.Namespace) -> list[Json]:
        from doctor.provisioning.oneview.migration import Action, Migration

        rows = []
        with _fleet(args.config_file) as fleet:
            migration = Migration(fleet, args.dry_run)
            for seen in fleet.survey(_chosen(fleet.nodes(), args.nodes)):
                self.app.progress.status = f'Working on {seen.node.uuid}'
                plan = migration.move(seen)
                if plan.action in (Action.SKIP, Action.FAIL):
                    self.exit_status = 1
                outcome = {'action': plan.action.value, 'reason': plan.reason}
                rows.append(_naming(seen.node) | outcome)
                # Removing a profile takes minutes.
                if plan.action is Action.REMOVE and not args.dry_run:
                    self.app.progress.say(f'{seen.node.uuid} is done')
        return rows


COMMANDS: Commands = {
    'oneview list': OneViewList,
    'oneview migrate': OneViewMigrate,
}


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
        raise ClientError(f'{error}; run `doctor check`') from error
    finally:
        fleet.oneview.log_out()


def _chosen(nodes: list['Node'], names: Sequence[str]) -> list['Node']:
    chosen = {}
    for name in map(str.strip, names):
        named = [n for n in nodes if name == n.name or name.lower() == n.uuid]
        if not named:
            raise ClientError(
                f'Ironic has no OneView node {name!r}; see `doctor oneview '
                'list`'
            )
        chosen[named[0].uuid] = named[0]
    return list(chosen.values()) or nodes


def _naming(node: 'Node') -> Json:
    return {'id': node.uuid, 'name': node.name, 'state': node.provision_state}
