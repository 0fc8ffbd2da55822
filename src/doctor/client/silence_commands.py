"""The operators' commands for silences."""

import argparse
import re

from cliff import lister, show
from cliff.command import Command

from doctor.client import durations
from doctor.client.base import Calling, Table, add_limit, record, table

_SECONDS = durations.SECONDS | {'m': 60}
_TERM = re.compile(r'\s*(\d+(?:\.\d+)?)\s*([a-z]+)\s*')


def seconds_in(text: str) -> float:
    terms = _TERM.findall(text.lower())
    understood = terms and not _TERM.sub('', text.lower())
    if not understood or any(unit not in _SECONDS for _, unit in terms):
        raise argparse.ArgumentTypeError(
            f'{text!r} is not a time with its unit, as 90s, 20m, 1h30m or 2d'
        )
    return sum(float(count) * _SECONDS[unit] for count, unit in terms)


class SilenceAdd(Calling, show.ShowOne):
    """Keep new faults from raising alarms or being acted on, for a time."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument('--host')
        parser.add_argument('--domain', help='the domain and its hosts')
        parser.add_argument('--type', help='of fault; a shell pattern')
        parser.add_argument('--reason', required=True)
        parser.add_argument(
            '--for',
            dest='duration',
            type=seconds_in,
            required=True,
            help='as 20m, 1h30m or 2d',
        )

    def take_action(self, args: argparse.Namespace) -> Table:
        return record(
            self.app.client.silence(
                args.reason,
                args.duration,
                host=args.host,
                domain=args.domain,
                type=args.type,
            )
        )


class SilenceList(Calling, lister.Lister):
    """List the silences in force."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument('--expired', action='store_true', help='those too')
        add_limit(parser)

    def take_action(self, args: argparse.Namespace) -> Table:
        found = self.app.client.silences(
            expired=args.expired, limit=args.limit
        )
        fields = (
            'id',
            'host',
            'domain',
            'type',
            'expires_at',
            'owner',
            'reason',
        )
        return table(found, fields)


class SilenceEnd(Calling):
    """End a silence now. What is still wrong then raises its alarms."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument('id')

    def take_action(self, args: argparse.Namespace) -> None:
        self.app.client.end_silence(args.id)


COMMANDS: dict[str, type[Command]] = {
    'silence add': SilenceAdd,
    'silence end': SilenceEnd,
    'silence list': SilenceList,
}
