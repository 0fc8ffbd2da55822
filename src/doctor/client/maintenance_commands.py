"""The commands for maintenance, for administrators and for projects."""

import argparse
import sys
from datetime import UTC, datetime, timedelta

from cliff import lister, show
from cliff.command import Command

from doctor.client.base import Calling, Table, add_limit, table
from doctor.client.connection import ClientError
from doctor.client.maintenance_base import Waiting, shown
from doctor.client.maintenance_progress import Exit
from doctor.client.silence_commands import seconds_in

_LENGTHS = {
    'reply_timeout': 'that each project has to reply',
    'lead_time': 'before the start at which the first projects are asked',
    'duration': "from a host's first move to its return; then it is overdue",
}
_TERMS = (
    *_LENGTHS,
    *('domain', 'all_hosts', 'type', 'allowed_actions', 'default_action'),
    *('concurrency', 'max_failures', 'override_refusals', 'manual', 'purpose'),
)


def _pair(text: str) -> tuple[str, str]:
    key, equals, value = text.partition('=')
    if not equals:
        raise argparse.ArgumentTypeError(f'{text!r} has no "="')
    return key.strip(), value.strip()


class Create(Waiting):
    """Open a maintenance session for some hosts, or for a fault domain."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        add = parser.add_argument
        add('hosts', nargs='*', metavar='HOST', help='in the order of turns')
        add('--domain')
        add('--all-hosts', action='store_true')
        add('--type', help='full (default): emptied; reboot: servers may stay')
        start = parser.add_mutually_exclusive_group().add_argument
        start('--at', help='as "2030-01-31 22:00"; UTC unless a zone is given')
        start('--in', dest='delay', type=seconds_in, help='as 20m or 2d')
        add(
            '--allow',
            dest='allowed_actions',
            action='append',
            metavar='ACTIONS',
            help='of live-migrate, migrate, leave-in-place and own-action',
        )
        add('--default', dest='default_action', help='default: the first')
        add('--concurrency', type=int, help='hosts at a time (default: 1)')
        for name, meaning in _LENGTHS.items():
            option = f'--{name.replace("_", "-")}'
            add(option, type=seconds_in, metavar='TIME', help=meaning)
        add('--max-failures', type=int, help='hosts that may be passed over')
        add(
            '--override-refusals',
            action='store_true',
            help='unless the agreement of the project is mandatory',
        )
        add('--manual', action='store_true', help='do not run the command')
        add('--purpose', help='projects do not see it')
        add(
            '--metadata',
            action='append',
            type=_pair,
            default=[],
            metavar='KEY=VALUE',
            help='passed on to projects',
        )

    def take_action(self, args: argparse.Namespace) -> Table:
        if args.delay is not None:
            # Anything beyond a year is refused, in words that say so.
            delay = timedelta(seconds=min(args.delay, 1e9))
            args.at = datetime.now(UTC) + delay
        session = self.app.client.create_maintenance(
            args.hosts,
            maintenance_at=args.at,
            metadata=dict(args.metadata),
            **{name: getattr(args, name) for name in _TERMS},
        )
        id = session['session_id']
        if args.wait or args.until_end:  # in case the waiting is cut short
            print(f'maintenance_session_id={id}', file=sys.stderr)
        return shown(self.follow(self.follower(id), session, args))


class List(Calling, lister.Lister):
    """List sessions; for a project, the windows that touch its servers."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument('--open', action='store_true', help='only those')
        parser.add_argument(
            '--own', action='store_true', help='as a project sees it'
        )
        add_limit(parser)

    def take_action(self, args: argparse.Namespace) -> Table:
        client, which = (
            self.app.client,
            {'open': args.open, 'limit': args.limit},
        )
        try:
            if not args.own:
                fields = (
                    'session_id state type maintenance_at done total reason'
                )
                found = client.maintenance_sessions(**which)
                return table(found, fields.split())
        except ClientError as error:
            if error.status != 403:
                raise
        fields = 'session_id window_id state actions_at reply_at answer'
        found = client.maintenance_windows(**which)
        return table(found, [*fields.split(), 'instance_ids'])


class Show(Waiting):
    """Show a session with its hosts and timeline; for a project, a window."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument('session')
        parser.add_argument('--window', help='as a project sees it')

    def take_action(self, args: argparse.Namespace) -> Table:
        client, id = self.app.client, args.session
        try:
            session = None if args.window else client.maintenance(id)
        except ClientError as error:
            if error.status != 403 or args.wait or args.until_end:
                raise
            session = None
        if session is None:
            return shown(client.maintenance_window(id, args.window))
        session = self.follow(self.from_now_on(args), session, args)
        more = {
            'hosts': client.maintenance_hosts(id),
            'timeline': client.maintenance_timeline(id),
        }
        return shown(session | more)


class Reply(Calling, show.ShowOne):
    """For a project: choose the actions for its servers, or refuse."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        add = parser.add_argument
        add('session')
        add('--window', help='needless while only one asks')
        add(
            '--server',
            action='append',
            type=_pair,
            default=[],
            metavar='ID=ACTION',
        )
        add('--action', help="for the others (default: the session's)")
        add('--refuse', action='store_true')
        add('--reason', default='', help='for the refusal')

    def take_action(self, args: argparse.Namespace) -> Table:
        client, which = self.app.client, (args.session, args.window)
        if args.refuse and (args.server or args.action):
            raise ClientError('--refuse cannot go with actions')
        if args.reason and not args.refuse:  # or a "no" would agree
            raise ClientError('--reason goes with --refuse')
        if args.refuse:
            return shown(client.refuse_maintenance(*which, args.reason))
        return shown(
            client.agree_to_maintenance(
                *which, actions=dict(args.server), otherwise=args.action
            )
        )


class Done(Waiting):
    """Say that the work on a host is done."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument('session')
        parser.add_argument('hosts', nargs='*', metavar='HOST')

    def take_action(self, args: argparse.Namespace) -> Table:
        follower = self.from_now_on(args)
        session = self.app.client.maintenance_done(args.session, args.hosts)
        returning = [
            each['host']
            for each in session['under_way']
            if each['state'] in ('returning', 'enabling')
        ]
        return shown(self.follow(follower, session, args, returning))


class Resume(Waiting):
    """Go on with a paused session, although the fault has not ended."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument('session')

    def take_action(self, args: argparse.Namespace) -> Table:
        follower = self.from_now_on(args)
        session = self.app.client.resume_maintenance(args.session)
        return shown(self.follow(follower, session, args))


class Cancel(Waiting):
    """Cancel a session, and take its hosts back into service."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument('session')
        parser.add_argument('--reason', default='')
        parser.add_argument(
            '--force',
            action='store_true',
            help='wait neither for moves nor for hosts to return; a host '
            'that is down then has a fault',
        )

    def take_action(self, args: argparse.Namespace) -> Table:
        follower = self.from_now_on(args)
        session = self.app.client.cancel_maintenance(
            args.session, args.reason, force=args.force
        )
        args.until_end = args.until_end or args.wait
        session = self.follow(follower, session, args)
        if self.exit_status is not Exit.TIMED_OUT:
            self.exit_status = Exit.OK  # it has ended, as was asked
        return shown(session)


COMMANDS: dict[str, type[Command]] = {
    f'maintenance {command.__name__.lower()}': command
    for command in (Cancel, Create, Done, List, Reply, Resume, Show)
}
