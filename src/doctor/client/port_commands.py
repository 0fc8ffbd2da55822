"""The commands for the data plane of ports."""

import argparse
from datetime import datetime

from cliff import command, show

from doctor.client.base import Calling, Lines, Table, record
from doctor.client.connection import Json


class PortShow(Calling, show.ShowOne):
    """Show a port's data plane status, and the faults that cut it off."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument('port', help='its id in Neutron')

    def take_action(self, args: argparse.Namespace) -> Table:
        return _port(self.app.client.port(args.port))


class PortSet(PortShow):
    """Set a port's data plane status in Neutron. Doctor will not undo it."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            '--data-plane',
            required=True,
            type=str.lower,
            choices=['down', 'up'],
        )
        parser.add_argument('--reason', help='for the record')

    def take_action(self, args: argparse.Namespace) -> Table:
        client = self.app.client
        return _port(
            client.set_data_plane(args.port, args.data_plane, args.reason)
        )


COMMANDS: dict[str, type[command.Command]] = {
    'port set': PortSet,
    'port show': PortShow,
}


def _port(port: Json) -> Table:
    faults = [
        f'{_moment(f["told_at"])}  {f["level"]}  {f["fault_id"]}'
        for f in port['faults']
    ]
    settings = [
        f'{_moment(s["at"])}  {s["operator"]}  {s["data_plane"]}  '
        f'{s["reason"]}  ({s["result"]})'
        for s in port['settings'] or ()
    ]
    lists = {'faults': faults, 'settings': settings}
    return record(port | {k: Lines(port[k], v) for k, v in lists.items()})


def _moment(text: str) -> str:
    return f'{datetime.fromisoformat(text):%F %T} UTC'
