"""The commands for maintenance, for administrators and for projects."""

import argparse
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from doctor.client import ClientError
from doctor.client.commands import arguments, times
from doctor.client.commands.base import Commands, Listing, Showing
from doctor.client.commands.cells import Lines
from doctor.client.commands.following import Exit, line_of
from doctor.client.commands.parser import UsageError
from doctor.client.commands.waiting import Waiting
from doctor.client.connection import Json
from doctor.client.text import joined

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
_WINDOW_FIELDS = (
    'session_id',
    'window_id',
    'state',
    'actions_at',
    'reply_at',
    'answer',
    'instance_ids',
)


class Create(Waiting):
    """Open a session for some hosts, or for a fault domain."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        super().add_arguments(parser)
        add = parser.add_argument
        add('hosts', nargs='*', metavar='HOST', help='in the order of turns')
        add('--domain', help='or the hosts of this fault domain')
        add('--all-hosts', action='store_true', help='or every host')
        add('--type', help='full (default): emptied; reboot: servers may stay')
        start = parser.add_mutually_exclusive_group().add_argument
        start(
            '--at',
            dest='maintenance_at',
            type=lambda text: times.date_in(text) or text,  # the API has more
            metavar='DATE',
            help='as "2030-01-31 22:00"; UTC unless a zone is given',
        )
        start(
            '--in',
            dest='delay',
            type=times.duration,
            metavar='TIME',
            help='as 20m or 2d',
        )
        add(
            '--allow',
            dest='allowed_actions',
            action='append',
            metavar='ACTIONS',
            help='of live-migrate, migrate, leave-in-place and own-action',
        )
        add(
            '--default',
            dest='default_action',
            metavar='ACTION',
            help='default: the first',
        )
        add(
            '--concurrency',
            type=int,
            metavar='N',
            help='hosts at a time (default: 1)',
        )
        for name, meaning in _LENGTHS.items():
            option = f'--{name.replace("_", "-")}'
            add(option, type=times.duration, metavar='TIME', help=meaning)
        add(
            '--max-failures',
            type=int,
            metavar='N',
            help='hosts that may be passed over',
        )
        add(
            '--override-refusals',
            action='store_true',
            help='unless the agreement of the project is mandatory',
        )
        add('--manual', action='store_true', help='do not run the command')
        add('--purpose', metavar='TEXT', help='projects do not see it')
        add(
            '--metadata',
            action='append',
            type=arguments.pair,
            default=[],
            metavar='KEY=VALUE',
            help='passed on to projects',
        )

    def fetch(self, args: argparse.Namespace) -> Json:
        if args.delay is not None:
            # Anything beyond a year is refused, in words that say so.
            delay = timedelta(seconds=min(args.delay, 1e9))
            args.maintenance_at = datetime.now(UTC) + delay
        session = self.client.create_maintenance(
            args.hosts,
            maintenance_at=args.maintenance_at,
            metadata=dict(args.metadata),
            **{name: getattr(args, name) for name in _TERMS},
        )
        id = session['session_id']
        if self.waits(args):  # in case the waiting is cut short
            self.app.progress.say(f'maintenance_session_id={id}')
        return _shown(self.follow(self.follower(id), session, args))


class List(Listing):
    """List sessions; for a project, its windows in them."""

    fields: Sequence[str] = (
        'session_id',
        'state',
        'type',
        'maintenance_at',
        'done',
        'total',
        'reason',
    )

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        add = parser.add_argument
        add('--open', action='store_true', help='none that has ended')
        add('--own', action='store_true', help='as a project sees it')
        add(
            '--session', metavar='ID', help="only your project's windows in it"
        )
        arguments.add_limit(parser)

    def fetch(self, args: argparse.Namespace) -> list[Json]:
        which = {'open': args.open, 'limit': args.limit}
        try:
            if not args.own and args.session is None:
                return self.client.maintenance_sessions(**which)
        except ClientError as error:
            if error.status != 403:
                raise
        self.fields = _WINDOW_FIELDS
        found = self.client.maintenance_windows(args.session, **which)
        if args.session is not None and not found:  # it may be mistyped
            self.client.maintenance_window(args.session)
        return found


class _OnSession(Waiting):
    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument('session', help='its id')


class Show(_OnSession):
    """Show a session; for a project, a window."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            '--window', metavar='ID', help='as a project sees it'
        )

    def fetch(self, args: argparse.Namespace) -> Json:
        client, id = self.client, args.session
        try:
            session = None if args.window else client.maintenance(id)
        except ClientError as error:
            if error.status != 403 or self.waits(args):
                raise
            session = None
        if session is None:
            return _shown(client.maintenance_window(id, args.window))
        session = self.follow(self.from_now_on(args), session, args)
        more = {
            'hosts': client.maintenance_hosts(id),
            'timeline': client.maintenance_timeline(id),
        }
        return _shown(session | more)


class Reply(Showing):
    """Choose the actions for your project's servers, or refuse."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        add = parser.add_argument
        add('session', help='its id')
        add('--window', metavar='ID', help='needless while only one asks')
        add(
            '--server',
            action='append',
            type=arguments.pair,
            default=[],
            metavar='ID=ACTION',
            help='as ID=live-migrate; may be repeated',
        )
        add('--action', help="for the others (default: the session's)")
        add('--refuse', action='store_true', help='in place of agreeing')
        add('--reason', default='', metavar='TEXT', help='for the refusal')

    def fetch(self, args: argparse.Namespace) -> Json:
        client, which = self.client, (args.session, args.window)
        if args.refuse and (args.server or args.action):
            raise UsageError(
                '--refuse cannot go with actions; give one or the other'
            )
        if args.reason and not args.refuse:  # or a "no" would agree
            raise UsageError(
                '--reason goes with --refuse; add that, or leave it out'
            )
        if args.refuse:
            return _shown(client.refuse_maintenance(*which, args.reason))
        return _shown(
            client.agree_to_maintenance(
                *which, actions=dict(args.server), otherwise=args.action
            )
        )


class Done(_OnSession):
    """Say that the work on a host is done."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            'hosts',
            nargs='*',
            metavar='HOST',
            help='needless while only one is ready',
        )

    def fetch(self, args: argparse.Namespace) -> Json:
        follower = self.from_now_on(args)
        session = self.client.maintenance_done(args.session, args.hosts)
        returning = [
            each['host']
            for each in session['under_way']
            if each['state'] in ('returning', 'enabling')
        ]
        return _shown(self.follow(follower, session, args, returning))


class Resume(_OnSession):
    """Go on with a paused session, in spite of the fault."""

    def fetch(self, args: argparse.Namespace) -> Json:
        follower = self.from_now_on(args)
        session = self.client.resume_maintenance(args.session)
        return _shown(self.follow(follower, session, args))


class Cancel(_OnSession):
    """Cancel a session, and take its hosts back into service."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            '--reason', default='', metavar='TEXT', help='for the record'
        )
        parser.add_argument(
            '--force',
            action='store_true',
            help='wait neither for moves nor for hosts to return; a host '
            'that is down then has a fault',
        )

    def fetch(self, args: argparse.Namespace) -> Json:
        follower = self.from_now_on(args)
        session = self.client.cancel_maintenance(
            args.session, args.reason, force=args.force
        )
        args.until_end = args.until_end or args.wait
        session = self.follow(follower, session, args)
        if self.exit_status is not Exit.TIMED_OUT:
            self.exit_status = Exit.OK  # it has ended, as was asked
        return _shown(session)


COMMANDS: Commands = {
    'maintenance list': List,
    'maintenance show': Show,
    'maintenance create': Create,
    'maintenance reply': Reply,
    'maintenance done': Done,
    'maintenance resume': Resume,
    'maintenance cancel': Cancel,
}


def _shown(item: Json) -> Json:
    lines = {
        'under_way': _host,
        'hosts': _host,
        'instances': lambda s: joined(s, 'id', 'name', 'action', 'step'),
        'timeline': line_of,
    }
    return item | {
        k: Lines.each(item[k], lines[k]) for k in lines if k in item
    }


def _host(host: Json) -> str:
    why = '; '.join(filter(None, (host['reason'], host['problem'])))
    late = ' (overdue)' if host['overdue'] else ''
    return f'{host["host"]}  {host["state"]}{late}  {why}'
