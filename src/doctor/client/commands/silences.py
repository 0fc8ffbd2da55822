"""`doctor silence ...`."""

import argparse

from doctor.client.commands import arguments, times
from doctor.client.commands.base import Acting, Commands, Listing, Showing
from doctor.client.connection import Json


class Add(Showing):
    """Keep new faults from alarms and actions, for a time.

    It covers those that fit all of --host, --domain and --type that are given.
    Faults that are open already go on.
    """

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        add = parser.add_argument
        add('--host', help='by any of its names')
        add('--domain', help='the domain and its hosts')
        add('--type', metavar='PATTERN', help='of fault, as "*.fan"')
        add('--reason', required=True, metavar='TEXT', help='for the record')
        end = parser.add_mutually_exclusive_group(required=True).add_argument
        end(
            '--for',
            dest='duration',
            type=times.duration,
            metavar='TIME',
            help='as 20m, 1h30m or 2d',
        )
        end(
            '--until',
            dest='expires_at',
            type=times.moment,
            metavar='DATE',
            help='or, as "2030-01-31 22:00"; UTC unless a zone is given',
        )

    def fetch(self, args: argparse.Namespace) -> Json:
        return self.client.silence(
            args.reason,
            args.duration,
            expires_at=args.expires_at,
            host=args.host,
            domain=args.domain,
            type=args.type,
        )


class List(Listing):
    """List the silences in force."""

    fields = 'id', 'host', 'domain', 'type', 'expires_at', 'owner', 'reason'

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument('--expired', action='store_true', help='those too')
        arguments.add_limit(parser)

    def fetch(self, args: argparse.Namespace) -> list[Json]:
        return self.client.silences(expired=args.expired, limit=args.limit)


class End(Acting):
    """End a silence now.

    What is still wrong then raises its alarms.
    """

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument('id', help='from `doctor silence list`')

    def act(self, args: argparse.Namespace) -> None:
        self.client.end_silence(args.id)


COMMANDS: Commands = {
    'silence list': List,
    'silence add': Add,
    'silence end': End,
}
