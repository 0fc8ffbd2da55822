"""The owners' commands: deliveries, test sends and the signing secret."""

import argparse
import json
import time
from collections.abc import Sequence
from datetime import datetime

from doctor.client.commands import arguments, finding, times
from doctor.client.commands.base import Commands, Listing, Showing
from doctor.client.commands.cells import Lines
from doctor.client.commands.parser import UsageError
from doctor.client.commands.progress import POLL_SECONDS
from doctor.client.connection import Json
from doctor.client.text import utc, wrapped

_TEST_PATIENCE = 60


class List(Listing):
    """List your project's webhooks, newest first."""

    fields = (
        'id',
        'created_at',
        'event_type',
        'resource_id',
        'url',
        'state',
        'attempts',
        'last_error',
    )

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument('--alarm', help='its id or name')
        parser.add_argument('--resource', help="a server's or port's id")
        parser.add_argument('--fault', help=finding.FAULT_HELP)
        parser.add_argument(
            '--state',
            type=arguments.word,
            help='pending, delivered, failed or cancelled',
        )
        parser.add_argument(
            '--all-projects', action='store_true', help='for administrators'
        )
        arguments.add_limit(parser)

    def fetch(self, args: argparse.Namespace) -> list[Json]:
        client = self.client
        fault_id = args.fault and finding.fault_id(client, args.fault)
        found = client.deliveries(
            alarm_id=args.alarm and client.find_alarm(args.alarm)['alarm_id'],
            resource_id=args.resource,
            fault_id=fault_id,
            state=args.state,
            all_projects=args.all_projects,
            limit=args.limit,
        )
        # An empty list must not pass for "nobody was told".
        is_known = fault_id and not found and finding.sees(client, fault_id)
        if is_known and not args.all_projects:
            self.app.progress.say(
                'Your own project has none; --all-projects shows the others.'
            )
        return found


class Show(Showing):
    """Show a delivery, with its body and every attempt."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument('delivery', help='its id, as in webhook-id')

    def fetch(self, args: argparse.Namespace) -> Json:
        delivery = self.client.delivery(args.delivery)
        body = delivery['body']
        return delivery | {
            'body': Lines(body, wrapped(json.dumps(body))),
            'log': Lines.each(delivery['log'], _attempt),
        }


class Replay(Listing):
    """Send finished deliveries again.

    They go oldest first, with the same ids.
    """

    fields = List.fields

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            'deliveries', nargs='*', metavar='DELIVERY', help='its id'
        )
        parser.add_argument(
            '--failed-of',
            metavar='ALARM',
            help="all that have failed, of this alarm's",
        )

    def fetch(self, args: argparse.Namespace) -> list[Json]:
        client = self.client
        if bool(args.deliveries) == bool(args.failed_of):
            raise UsageError('give either deliveries or --failed-of ALARM')
        if args.failed_of:
            alarm_id = client.find_alarm(args.failed_of)['alarm_id']
            chosen = client.deliveries(alarm_id=alarm_id, state='failed')
        else:
            chosen = [*map(client.delivery, dict.fromkeys(args.deliveries))]
        chosen.sort(key=lambda delivery: delivery['created_at'])
        return [client.replay(delivery['id']) for delivery in chosen]


class AlarmTest(Listing):
    """Send a test event to an alarm's actions.

    A receiver that takes any POST for a failure will act on it. The exit code
    is 1 unless it reached them all. For all else about alarms, use `openstack
    alarm`.
    """

    fields = 'id', 'url', 'state', 'last_error'

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument('alarm', help='its id or name')
        parser.add_argument(
            '--action',
            type=arguments.word,
            choices=['alarm', 'ok'],
            default='alarm',
            help='which of its actions (default: alarm)',
        )

    def fetch(self, args: argparse.Namespace) -> list[Json]:
        alarm_id = self.client.find_alarm(args.alarm)['alarm_id']
        sent = self.client.send_test(alarm_id, args.action)
        deadline = time.monotonic() + _TEST_PATIENCE
        while _are_pending(sent) and time.monotonic() < deadline:
            self.app.progress.announce('Waiting for the receivers to answer')
            time.sleep(POLL_SECONDS)
            sent = [self.client.delivery(each['id']) for each in sent]
        self.exit_status = int(any(d['state'] != 'delivered' for d in sent))
        return sent


class SecretShow(Showing):
    """Show the secret that signs your project's webhooks."""

    def fetch(self, args: argparse.Namespace) -> Json:
        return self.client.signing_secret()


class SecretRotate(Showing):
    """Replace the secret that signs your project's webhooks."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            '--overlap',
            type=times.seconds,
            metavar='TIME',
            help='for which the old one signs too, in seconds or as 2h '
            '(default: a day)',
        )

    def fetch(self, args: argparse.Namespace) -> Json:
        overlap = None if args.overlap is None else round(args.overlap)
        return self.client.rotate_signing_secret(overlap)


COMMANDS: Commands = {
    'alarm test': AlarmTest,
    'delivery list': List,
    'delivery show': Show,
    'delivery replay': Replay,
    'secret show': SecretShow,
    'secret rotate': SecretRotate,
}


def _are_pending(deliveries: Sequence[Json]) -> bool:
    return any(delivery['state'] == 'pending' for delivery in deliveries)


def _attempt(attempt: Json) -> str:
    start, end = attempt['started_at'], attempt['ended_at']
    took = datetime.fromisoformat(end) - datetime.fromisoformat(start)
    outcome = attempt['error'] or f'delivered ({attempt["status"] or "log"})'
    return f'{utc(start)}  {took.total_seconds():6.3f} s  {outcome}'
