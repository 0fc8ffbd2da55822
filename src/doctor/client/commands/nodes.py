"""`doctor node ...`: bare metal."""

import argparse
import json
import time
import uuid

from doctor.client.commands import arguments, times
from doctor.client.commands.base import Commands, Listing, Showing
from doctor.client.commands.cells import Lines
from doctor.client.commands.progress import POLL_SECONDS
from doctor.client.connection import Json
from doctor.client.text import utc


class List(Listing):
    """List bare-metal nodes, with what they wait for."""

    fields = 'id', 'name', 'state', 'waiting_for', 'changed_at', 'reason'

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument('--state', help='as "deploy wait"')
        parser.add_argument(
            '--waiting',
            action='store_const',
            const=True,
            help='only those in a wait state',
        )
        arguments.add_limit(parser)

    def fetch(self, args: argparse.Namespace) -> list[Json]:
        return self.client.nodes(
            state=args.state, waiting=args.waiting, limit=args.limit
        )


class Show(Showing):
    """Show a bare-metal node with its ports, waits and events."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument('node', help='its UUID or name in Ironic')

    def fetch(self, args: argparse.Namespace) -> Json:
        node = self.client.node(args.node)
        lines = {'ports': _port, 'waits': _wait, 'events': _event}
        return node | {k: Lines.each(node[k], lines[k]) for k in lines}


class Set(Showing):
    """Describe a node, as Doctor's plugin in Ironic does.

    It replaces the name and all the ports that Doctor has of the node.
    """

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument('node', help='its UUID in Ironic')
        parser.add_argument('--name', help='its name there')
        parser.add_argument(
            '--port',
            dest='ports',
            action='append',
            type=_json,
            default=[],
            metavar='JSON',
            help='as \'{"id": "...", "mac_address": "..."}\'; may be repeated',
        )

    def fetch(self, args: argparse.Namespace) -> Json:
        return self.client.describe_node(args.node, args.ports, args.name)


class Wait(Set):
    """Make a node wait, as Doctor's plugin in Ironic does.

    It takes the place of a wait that Ironic has begun. A port names its VIFs
    as "vifs": [{"id": "...", "network": "tenant"}]. The command ends with the
    wait, and its exit code is 1 if that failed.
    """

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        super().add_arguments(parser)
        add = parser.add_argument
        add(
            '--operation',
            required=True,
            type=arguments.word,
            choices=['deploy', 'clean', 'delete'],
            help='what Ironic is doing',
        )
        add(
            '--for',
            dest='waiting_for',
            required=True,
            action='append',
            metavar='HANDLER',
            help='as configure_tenant_networks; may be repeated',
        )
        add(
            '--timeout',
            type=times.seconds,
            metavar='TIME',
            help='until it fails, in seconds or as 5m',
        )

    def fetch(self, args: argparse.Namespace) -> Json:
        id = str(uuid.uuid4())
        wait = self.client.start_wait(
            args.node,
            id,
            args.operation,
            args.waiting_for,
            args.ports,
            name=args.name,
            timeout=args.timeout,
        )
        while wait['outcome'] == 'waiting':
            self.app.progress.announce(wait['reason'])
            time.sleep(POLL_SECONDS)
            wait = self.client.node_wait(args.node, id)
        self.exit_status = int(wait['outcome'] != 'done')
        return wait


COMMANDS: Commands = {
    'node list': List,
    'node show': Show,
    'node set': Set,
    'node wait': Wait,
}


def _json(text: str) -> object:
    try:
        return json.loads(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(f'is not JSON ({error})') from None


def _port(port: Json) -> str:
    line = f'{port["kind"]} {port["id"]}  {port["mac_address"] or "no MAC"}'
    if not port['vif_id']:
        return line
    status = port['network_status'] or 'not read yet'
    return f'{line}  {port["network"]} {port["vif_id"]}  {status}'


def _wait(wait: Json) -> str:
    return (
        f'{utc(wait["started_at"])}  {wait["operation"]}  '
        f'{wait["outcome"]}  {wait["reason"]}'
    )


def _event(heard: Json) -> str:
    facts = (heard['event'].get(k) for k in ('event', 'port_id', 'status'))
    remark = None if heard['expected'] else '(not waited for)'
    parts = utc(heard['received_at']), *facts, remark
    return '  '.join(str(part) for part in parts if part)
