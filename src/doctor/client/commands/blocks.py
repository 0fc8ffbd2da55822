"""The commands for provisioning blocks, and for the agents that lift them."""

import argparse
from datetime import UTC, datetime, timedelta
from typing import ClassVar

from doctor.client import ClientError
from doctor.client.commands import arguments, times
from doctor.client.commands.base import Acting, Commands, Listing, Showing
from doctor.client.commands.cells import Lines
from doctor.client.connection import Json
from doctor.client.ledger import Action, block
from doctor.client.text import joined

_NO_EFFECT = {
    'gone': 'the ledger has no such object, so check --type',
    'not_blocked': 'that entity does not block it',
    'stale': 'the block is of a later generation',
    'early': 'the block is of an earlier generation',
}


def _add_object(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('object', help="the object's id")
    parser.add_argument('--type', default='port', help='default: port')


def _add_filters(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('object', nargs='?', help="one object's id")
    parser.add_argument('--type', help='of object, as port')


class List(Listing):
    """List what objects wait for, the longest wait first."""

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

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        _add_filters(parser)
        parser.add_argument('--entity', help='that is waited for, as DHCP')
        parser.add_argument('--state', help='as overdue, or failed')
        parser.add_argument(
            '--all', action='store_true', help='also those that have ended'
        )
        arguments.add_limit(parser)

    def fetch(self, args: argparse.Namespace) -> list[Json]:
        blocks = self.client.blocks(
            object_id=args.object,
            object_type=args.type,
            entity=args.entity,
            state=args.state,
            all=args.all,
            limit=args.limit,
        )
        if args.object and not blocks:
            self._say_if_unknown(args.object)
        return [each | {'waited': _waited(each)} for each in blocks]

    def _say_if_unknown(self, object_id: str) -> None:
        """No error, since a port that was never held is not in the ledger."""
        if not self.client.provisioning_objects(object_id=object_id, limit=1):
            self.app.progress.say(
                f'The ledger has no object {object_id!r}: Doctor does not '
                'hold it, or that is not its id.'
            )


class Objects(Listing):
    """List the objects in the ledger, with their status."""

    fields = 'object_type', 'object_id', 'status', 'blocked', 'since', 'blocks'

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        _add_filters(parser)
        parser.add_argument(
            '--status', type=str.upper, help='as BUILD, ERROR or ACTIVE'
        )
        arguments.add_limit(parser)

    def fetch(self, args: argparse.Namespace) -> list[Json]:
        found = self.client.provisioning_objects(
            object_id=args.object,
            object_type=args.type,
            status=args.status,
            limit=args.limit,
        )
        return [
            each | {'blocks': Lines.each(each['blocks'], _block)}
            for each in found
        ]


class _Change(Showing):
    action: ClassVar[Action]

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        _add_object(parser)
        parser.add_argument('entity', help='as DHCP, L2 or your own')
        parser.add_argument(
            '--generation',
            type=int,
            metavar='N',
            help='of the block that is meant',
        )
        parser.add_argument('--detail', help='why; it is kept with the block')

    def more(self, args: argparse.Namespace) -> Json:
        return {'generation': args.generation, 'detail': args.detail}

    def fetch(self, args: argparse.Namespace) -> Json:
        call = block(args.object, args.type, args.entity, **self.more(args))
        (result,) = self.client.change_blocks(self.action, [call])
        if problem := _NO_EFFECT.get(result['outcome']):
            raise ClientError(
                f'nothing has changed: {problem}; see `doctor block list '
                f'--all {args.object}`'
            )
        del result['detail']
        return result


class Add(_Change):
    """Make an object wait for an entity."""

    action = 'add'

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            '--timeout',
            type=times.seconds,
            metavar='TIME',
            help='until it is overdue, in seconds or as 5m',
        )
        parser.add_argument(
            '--project-id', help='whose alarms hear of it (default: yours)'
        )

    def more(self, args: argparse.Namespace) -> Json:
        own = {'timeout': args.timeout, 'project_id': args.project_id}
        return super().more(args) | own


class _Report(_Change):
    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        super().add_arguments(parser)
        add = parser.add_argument_group(
            'it counts only if the port has, in Neutron'
        ).add_argument
        add('--host', help='this host')
        add(
            '--address',
            dest='addresses',
            action='append',
            metavar='IP',
            help='these addresses; may be repeated',
        )

    def more(self, args: argparse.Namespace) -> Json:
        own = {'host': args.host, 'addresses': args.addresses}
        return super().more(args) | own


class Complete(_Report):
    """Report that an entity is done."""

    action = 'complete'


class Fail(_Report):
    """Report that an entity has failed. Its block stays."""

    action = 'fail'


class Remove(_Report):
    """Stop waiting for an entity.

    If it was the last, the object completes.
    """

    action = 'remove'


class Cancel(Acting):
    """Take an object out of the ledger, not completed."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        _add_object(parser)

    def act(self, args: argparse.Namespace) -> None:
        self.client.delete_provisioning_object(args.object, args.type)


class AgentList(Listing):
    """List the DHCP and L2 agents that report to Doctor."""

    fields = 'entity', 'host', 'networks', 'vnic_types', 'registered_at'

    def fetch(self, args: argparse.Namespace) -> list[Json]:
        return self.client.agents()


class AgentForget(Acting):
    """Forget an agent, so that no port waits for it."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            'entity', type=str.upper, choices=['DHCP', 'L2'], help='its kind'
        )
        parser.add_argument('host', help='as `doctor agent list` has it')

    def act(self, args: argparse.Namespace) -> None:
        self.client.forget_agent(args.entity, args.host)


COMMANDS: Commands = {
    'block list': List,
    'block objects': Objects,
    'block add': Add,
    'block complete': Complete,
    'block fail': Fail,
    'block remove': Remove,
    'block cancel': Cancel,
    'agent list': AgentList,
    'agent forget': AgentForget,
}


def _block(block: Json) -> str:
    return joined(block, 'entity', 'state', 'detail')


def _waited(block: Json) -> str:
    end = datetime.now(UTC)
    if block['state'] in ('done', 'removed'):
        end = datetime.fromisoformat(block['changed_at'])
    seconds = (end - datetime.fromisoformat(block['since'])).total_seconds()
    return str(timedelta(seconds=max(0, round(seconds))))
