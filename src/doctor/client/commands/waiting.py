"""`--wait`, for the commands that steer a maintenance session."""

import argparse
from collections.abc import Collection

from doctor.client.commands import times
from doctor.client.commands.base import Showing, Table
from doctor.client.commands.following import Follower
from doctor.client.commands.parser import UsageError
from doctor.client.connection import Json


class Waiting(Showing):
    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        add = parser.add_argument_group('waiting').add_argument
        add(
            '--wait',
            action='store_true',
            help='show progress until a host is ready for your work or the '
            'session ends; exit with 3 if it failed, 4 if it was cancelled, '
            '5 if the command failed, 6 on --timeout',
        )
        add(
            '--until-end',
            action='store_true',
            help='as --wait, but only the end of the session will do',
        )
        add('--timeout', type=times.duration, metavar='TIME', help='as 2h')

    def take_action(self, args: argparse.Namespace) -> Table:
        # Or its exit code of 0 would say that the host is ready.
        if args.timeout is not None and not self.waits(args):
            raise UsageError(
                '--timeout goes with --wait or --until-end; add one of them'
            )
        return super().take_action(args)

    def waits(self, args: argparse.Namespace) -> bool:
        return bool(args.wait or args.until_end)

    def follower(self, session_id: str) -> Follower:
        return Follower(self.client, session_id, self.app.progress)

    def from_now_on(self, args: argparse.Namespace) -> Follower:
        follower = self.follower(args.session)
        if self.waits(args):
            follower.skip_the_past()
        return follower

    def follow(
        self,
        follower: Follower,
        session: Json,
        args: argparse.Namespace,
        returning: Collection[str] = (),
    ) -> Json:
        if not self.waits(args):
            return session
        follower.session = session
        self.exit_status = follower.wait(
            args.until_end, args.timeout, returning
        )
        return follower.session
