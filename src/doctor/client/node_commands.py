"""The operators' commands for bare-metal nodes."""

import argparse
from datetime import datetime

from cliff import command, lister, show

from doctor.client.base import Calling, Lines, Table, add_limit, record, table
from doctor.client.connection import Json


class NodeList(Calling, lister.Lister):
    """List bare-metal nodes, with what they wait for."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument('--state', help='as "deploy wait"')
        parser.add_argument(
            '--waiting',
            action='store_const',
            const=True,
            help='only those in a wait state',
        )
        add_limit(parser)

    def take_action(self, args: argparse.Namespace) -> Table:
        nodes = self.app.client.nodes(
            state=args.state, waiting=args.waiting, limit=args.limit
        )
        fields = 'id', 'name', 'state', 'waiting_for', 'changed_at', 'reason'
        return table(nodes, fields)


class NodeShow(Calling, show.ShowOne):
    """Show a bare-metal node with its ports, waits and events."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument('node', help='its UUID or name in Ironic')

    def take_action(self, args: argparse.Namespace) -> Table:
        node = self.app.client.node(args.node)
        lists = {'ports': _port, 'waits': _wait, 'events': _event}
        for key, line in lists.items():
            node[key] = Lines(node[key], list(map(line, node[key])))
        return record(node)


COMMANDS: dict[str, type[command.Command]] = {
    'node list': NodeList,
    'node show': NodeShow,
}


def _port(port: Json) -> str:
    line = f'{port["kind"]} {port["id"]}  {port["mac_address"] or "no MAC"}'
    if not port['vif_id']:
        return line
    status = port['network_status'] or 'not read yet'
    return f'{line}  {port["network"]} {port["vif_id"]}  {status}'


def _wait(wait: Json) -> str:
    return (
        f'{_moment(wait["started_at"])}  {wait["operation"]}  '
        f'{wait["outcome"]}  {wait["reason"]}'
    )


def _event(heard: Json) -> str:
    facts = (heard['event'].get(k) for k in ('event', 'port_id', 'status'))
    remark = None if heard['expected'] else '(not waited for)'
    parts = _moment(heard['received_at']), *facts, remark
    return '  '.join(str(part) for part in parts if part)


def _moment(text: str) -> str:
    return f'{datetime.fromisoformat(text):%F %T} UTC'
