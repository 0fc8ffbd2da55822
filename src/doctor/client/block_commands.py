"""The commands for provisioning blocks, and for the agents that lift them."""

import argparse
from datetime import UTC, datetime, timedelta
from typing import ClassVar

from cliff import command, lister, show

from doctor.client.base import Calling, Table, add_limit, record, table
from doctor.client.connection import ClientError, Json
from doctor.client.ledger import Action, block

_NO_EFFECT = {
    'gone': 'the ledger has no such object; check --type',
    'not_blocked': 'that entity does not block it',
    'stale': 'the block is of a later generation',
    'early': 'the block is of an earlier generation',
}


def _add_object(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('object', help="the object's id")
    parser.add_argument('--type', default='port', help='(default: port)')


class BlockList(Calling, lister.Lister):
    """List what objects are waiting for, the longest wait first."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument('object', nargs='?', help="one object's id")
        parser.add_argument('--type')
        parser.add_argument('--entity')
        parser.add_argument('--state', help='as overdue, or failed')
        parser.add_argument(
            '--all', action='store_true', help='also those that have ended'
        )
        add_limit(parser)

    def take_action(self, args: argparse.Namespace) -> Table:
        blocks = self.app.client.blocks(
            object_id=args.object,
            object_type=args.type,
            entity=args.entity,
            state=args.state,
            all=args.all,
            limit=args.limit,
        )
        fields = (
            'object_type',
            'object_id',
            'entity',
            'generation',
            'state',
            'since',
            'waited',
            'detail',
        )
        return table([b | {'waited': _waited(b)} for b in blocks], fields)


class _BlockChange(Calling, show.ShowOne):
    action: ClassVar[Action]

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        _add_object(parser)
        parser.add_argument('entity')
        parser.add_argument('--generation', type=int)
        parser.add_argument('--detail', help='why; it is kept with the block')

    def fields(self, args: argparse.Namespace) -> Json:
        return {'generation': args.generation, 'detail': args.detail}

    def take_action(self, args: argparse.Namespace) -> Table:
        call = block(args.object, args.type, args.entity, **self.fields(args))
        (result,) = self.app.client.change_blocks(self.action, [call])
        if problem := _NO_EFFECT.get(result['outcome']):
            raise ClientError(f'nothing has changed: {problem}')
        del result['detail']
        return record(result)


class BlockAdd(_BlockChange):
    """Make an object wait for an entity."""

    action = 'add'

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            '--timeout', type=float, help='seconds until it is overdue'
        )
        parser.add_argument(
            '--project-id', help='whose alarms hear of it (default: yours)'
        )

    def fields(self, args: argparse.Namespace) -> Json:
        more = {'timeout': args.timeout, 'project_id': args.project_id}
        return super().fields(args) | more


class BlockComplete(_BlockChange):
    """Report that an entity is done."""

    action = 'complete'


class BlockFail(_BlockChange):
    """Report that an entity has failed. Its block stays."""

    action = 'fail'


class BlockRemove(_BlockChange):
    """Stop waiting for an entity. If it was the last, the object completes."""

    action = 'remove'


class BlockCancel(Calling):
    """Take an object out of the ledger, without completing it."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        _add_object(parser)

    def take_action(self, args: argparse.Namespace) -> None:
        self.app.client.delete_provisioning_object(args.object, args.type)


class AgentList(Calling, lister.Lister):
    """List the DHCP and L2 agents that report to Doctor."""

    def take_action(self, args: argparse.Namespace) -> Table:
        fields = 'entity', 'host', 'networks', 'vnic_types', 'registered_at'
        return table(self.app.client.agents(), fields)


class AgentForget(Calling):
    """Forget an agent that is gone, so that no port waits for it."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument('entity', type=str.upper, choices=['DHCP', 'L2'])
        parser.add_argument('host')

    def take_action(self, args: argparse.Namespace) -> None:
        self.app.client.forget_agent(args.entity, args.host)


COMMANDS: dict[str, type[command.Command]] = {
    'agent forget': AgentForget,
    'agent list': AgentList,
    'block add': BlockAdd,
    'block cancel': BlockCancel,
    'block complete': BlockComplete,
    'block fail': BlockFail,
    'block list': BlockList,
    'block remove': BlockRemove,
}


def _waited(block: Json) -> str:
    end = datetime.now(UTC)
    if block['state'] in ('done', 'removed'):
        end = datetime.fromisoformat(block['changed_at'])
    seconds = (end - datetime.fromisoformat(block['since'])).total_seconds()
    return str(timedelta(seconds=max(0, round(seconds))))
