"""The kinds of command. Each fetches its result, and leaves the rest here."""

import abc
import argparse
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from cliff import command, lister, show

from doctor.client import Client, ClientError
from doctor.client.commands.cells import Cell
from doctor.client.commands.parser import Parser
from doctor.client.connection import Json

if TYPE_CHECKING:
    from doctor.client.commands.app import App

Table = tuple[Sequence[str], list[Any]]

_EPILOG = (
    'It also takes the options of `doctor --help`, such as --os-cloud, and '
    'those with which `openstack` lays out its output, such as --max-width.'
)


class Command(command.Command):
    """The docstring of each is its help."""

    app: 'App'
    exit_status = 0

    @property
    def client(self) -> Client:
        return self.app.client

    def get_parser(self, prog_name: str) -> Any:
        parser = Parser(prog_name, description=self.get_description())
        self.add_arguments(parser)
        return parser

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        """Most commands have some."""


Commands = dict[str, type[Command]]


class Acting(Command):
    """It has no result to print."""

    @abc.abstractmethod
    def act(self, args: argparse.Namespace) -> None: ...

    def take_action(self, args: argparse.Namespace) -> None:
        with self.app.progress.ticking():
            self.act(args)


class Listing(lister.Lister, Command):
    fields: Sequence[str]  # what is shown without --long or --column

    @abc.abstractmethod
    def fetch(self, args: argparse.Namespace) -> list[Json]: ...

    def get_parser(self, prog_name: str) -> Any:
        parser = _with_plain_help(super().get_parser(prog_name))
        self._formatter_group.add_argument(
            '--long', action='store_true', help='show every column'
        )
        return parser

    def run(self, args: argparse.Namespace) -> int:
        return super().run(args) or self.exit_status

    def take_action(self, args: argparse.Namespace) -> Table:
        with self.app.progress.ticking():
            items = self.fetch(args)
        named = [*args.columns, *args.sort_columns]
        # Only an item tells which further columns there are.
        further = items[0] if items else named
        known = list(dict.fromkeys([*self.fields, *further]))
        _require_columns(named, known)
        if not (args.long or args.columns):
            args.columns = self.fields
        return known, [
            [Cell(item[field], args.formatter) for field in known]
            for item in items
        ]


class Showing(show.ShowOne, Command):
    @abc.abstractmethod
    def fetch(self, args: argparse.Namespace) -> Json: ...

    def get_parser(self, prog_name: str) -> Any:
        return _with_plain_help(super().get_parser(prog_name))

    def run(self, args: argparse.Namespace) -> int:
        return super().run(args) or self.exit_status

    def take_action(self, args: argparse.Namespace) -> Table:
        with self.app.progress.ticking():
            item = self.fetch(args)
        _require_columns(args.columns, list(item))
        return list(item), [Cell(v, args.formatter) for v in item.values()]


def _require_columns(named: Sequence[str], known: Sequence[str]) -> None:
    for name in named:
        if name not in known:
            raise ClientError(
                f'the result has no column {name!r}; choose from '
                + ', '.join(known)
            )


def _with_plain_help(parser: Any) -> Any:
    """cliff's help on its formats would fill a screen, for every command."""
    parser.epilog = _EPILOG
    for group in parser._action_groups:
        if group.title == 'output formatters':
            group.title, group.description = 'output', None
        elif str(group.title).lower().endswith(' formatter'):
            group.description = None
            for action in group._group_actions:
                action.help = argparse.SUPPRESS
    for action in parser._actions:
        if action.dest == 'formatter':
            action.type, action.metavar = str.lower, 'FORMAT'
            action.help = 'one of %(choices)s (default: table)'
        elif action.dest in ('columns', 'sort_columns'):
            action.type, action.metavar = _column, 'COLUMN'
            verb = 'show' if action.dest == 'columns' else 'sort by'
            action.help = f'{verb} this column; may be repeated'
        elif action.dest == 'sort_direction':
            action.help = argparse.SUPPRESS
    return parser


def _column(text: str) -> str:
    return text.strip().lower().replace(' ', '_').replace('-', '_')
