"""What the commands for maintenance share: waiting, and their output."""

import argparse
import sys
from collections.abc import Collection
from typing import Any

from cliff import show

from doctor.client.base import Calling, Lines, Table, record
from doctor.client.connection import Json
from doctor.client.maintenance_progress import Exit, Follower, line_of
from doctor.client.silence_commands import seconds_in


class Waiting(Calling, show.ShowOne):
    """Progress goes to stderr, so that stdout stays one document."""

    exit_status = Exit.OK

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        parser.add_argument(
            '--wait',
            action='store_true',
            help='show progress until a host is ready for your work or the '
            'session ends; exit with 3 if it failed, 4 if it was cancelled, '
            '5 if the command failed, 6 on --timeout',
        )
        parser.add_argument(
            '--until-end',
            action='store_true',
            help='as --wait, but only the end of the session will do',
        )
        parser.add_argument(
            '--timeout', type=seconds_in, help='for the waiting, as 2h'
        )
        return parser

    def run(self, parsed_args: argparse.Namespace) -> int:
        return super().run(parsed_args) or int(self.exit_status)

    def follower(self, session_id: str) -> Follower:
        return Follower(
            self.app.client,
            {'session_id': session_id},
            lambda line: print(line, file=sys.stderr, flush=True),
        )

    def follow(
        self,
        follower: Follower,
        session: Json,
        args: argparse.Namespace,
        returning: Collection[str] = (),
    ) -> Json:
        if not (args.wait or args.until_end):
            return session
        follower.session = session
        self.exit_status = follower.wait(
            args.until_end, args.timeout, returning
        )
        return follower.session

    def from_now_on(self, args: argparse.Namespace) -> Follower:
        follower = self.follower(args.session)
        if args.wait or args.until_end:
            follower.skip_the_past()
        return follower


def shown(item: Json) -> Table:
    lists = {
        'under_way': _host,
        'hosts': _host,
        'instances': _server,
        'timeline': line_of,
    }
    for key in lists.keys() & item.keys():
        item[key] = Lines(item[key], list(map(lists[key], item[key])))
    return record(item)


def _host(host: Json) -> str:
    why = '; '.join(filter(None, (host['reason'], host['problem'])))
    late = ' (overdue)' if host['overdue'] else ''
    return f'{host["host"]}  {host["state"]}{late}  {why}'


def _server(server: Json) -> str:
    fields = 'id', 'name', 'action', 'step'
    return '  '.join(server[field] for field in fields if server[field])
