"""`doctor port ...`: the data plane."""

import argparse

from doctor.client.commands import arguments
from doctor.client.commands.base import Commands, Showing
from doctor.client.commands.cells import Lines
from doctor.client.connection import Json
from doctor.client.text import utc


class Show(Showing):
    """Show a port's data plane status, and its faults."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument('port', help='its id in Neutron')

    def fetch(self, args: argparse.Namespace) -> Json:
        return _port(self.client.port(args.port))


class Set(Show):
    """Set a port's data plane status in Neutron.

    Doctor will not undo it.
    """

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            '--data-plane',
            required=True,
            type=arguments.word,
            choices=['down', 'up'],
            help='its status',
        )
        arguments.add_reason(parser)

    def fetch(self, args: argparse.Namespace) -> Json:
        client = self.client
        return _port(
            client.set_data_plane(args.port, args.data_plane, args.reason)
        )


COMMANDS: Commands = {
    'port show': Show,
    'port set': Set,
}


def _port(port: Json) -> Json:
    faults = [
        f'{utc(f["told_at"])}  {f["level"]}  {f["fault_id"]}'
        for f in port['faults']
    ]
    settings = [
        f'{utc(s["at"])}  {s["operator"]}  {s["data_plane"]}  '
        f'{s["reason"]}  ({s["result"]})'
        for s in port['settings'] or ()
    ]
    lists = {'faults': faults, 'settings': settings}
    return port | {k: Lines(port[k], v) for k, v in lists.items()}
