"""The owners' commands: deliveries, test sends and the signing secret."""

import argparse
import json
import time
from collections.abc import Sequence

from cliff import lister, show

from doctor.client import text
from doctor.client.base import Calling, Lines, Table, add_limit, record, table
from doctor.client.connection import ClientError, Json

_FIELDS = (
    'id',
    'created_at',
    'event_type',
    'resource_id',
    'url',
    'state',
    'attempts',
    'last_error',
)
_TEST_PATIENCE = 60


class DeliveryList(Calling, lister.Lister):
    """List the deliveries of your project's alarms, newest first."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument('--alarm', help='its id or name')
        parser.add_argument('--resource', help="a server's or port's id")
        parser.add_argument('--fault', help='its id')
        parser.add_argument(
            '--state', help='pending, delivered, failed or cancelled'
        )
        parser.add_argument(
            '--all-projects', action='store_true', help='for administrators'
        )
        add_limit(parser)

    def take_action(self, args: argparse.Namespace) -> Table:
        client = self.app.client
        deliveries = client.deliveries(
            alarm_id=args.alarm and client.find_alarm(args.alarm)['alarm_id'],
            resource_id=args.resource,
            fault_id=args.fault,
            state=args.state,
            all_projects=args.all_projects,
            limit=args.limit,
        )
        return table(deliveries, _FIELDS)


class DeliveryShow(Calling, show.ShowOne):
    """Show a delivery, with its body and every attempt."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument('delivery', help='its id, as in webhook-id')

    def take_action(self, args: argparse.Namespace) -> Table:
        delivery = self.app.client.delivery(args.delivery)
        body = delivery['body']
        return record(
            delivery
            | {
                'body': Lines(body, text.wrapped(json.dumps(body))),
                'log': Lines(delivery['log'], text.attempt_lines(delivery)),
            }
        )


class DeliveryReplay(Calling, lister.Lister):
    """Send finished deliveries again, oldest first, with the same ids."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument('deliveries', nargs='*', metavar='delivery')
        parser.add_argument(
            '--failed-of',
            metavar='ALARM',
            help="all that have failed, of this alarm's",
        )

    def take_action(self, args: argparse.Namespace) -> Table:
        client = self.app.client
        if bool(args.deliveries) == bool(args.failed_of):
            raise ClientError('give either deliveries or --failed-of ALARM')
        if args.failed_of:
            alarm_id = client.find_alarm(args.failed_of)['alarm_id']
            chosen = client.deliveries(alarm_id=alarm_id, state='failed')
        else:
            chosen = [*map(client.delivery, dict.fromkeys(args.deliveries))]
        chosen.sort(key=lambda delivery: delivery['created_at'])
        return table([client.replay(d['id']) for d in chosen], _FIELDS)


class AlarmTest(Calling, lister.Lister):
    """Send a test event to an alarm's actions, and show what came of it.

    A receiver that takes any POST for a failure will act on it.
    """

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument('alarm', help='its id or name')
        parser.add_argument(
            '--action',
            type=str.lower,
            choices=['alarm', 'ok'],
            default='alarm',
            help='which of its actions (default: alarm)',
        )

    def run(self, parsed_args: argparse.Namespace) -> int:
        super().run(parsed_args)
        return 0 if self._all_arrived else 1

    def take_action(self, args: argparse.Namespace) -> Table:
        client = self.app.client
        alarm_id = client.find_alarm(args.alarm)['alarm_id']
        sent = self._outcomes(client.send_test(alarm_id, args.action))
        self._all_arrived = all(d['state'] == 'delivered' for d in sent)
        return table(sent, ('id', 'url', 'state', 'last_error'))

    def _outcomes(self, sent: Sequence[Json]) -> list[Json]:
        deadline = time.monotonic() + _TEST_PATIENCE
        while True:
            now = [self.app.client.delivery(d['id']) for d in sent]
            pending = any(d['state'] == 'pending' for d in now)
            if not pending or time.monotonic() > deadline:
                return now
            time.sleep(0.25)


class SecretShow(Calling, show.ShowOne):
    """Show the secret with which your project's webhooks are signed."""

    def take_action(self, args: argparse.Namespace) -> Table:
        return record(self.app.client.signing_secret())


class SecretRotate(Calling, show.ShowOne):
    """Replace the secret with which your project's webhooks are signed."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            '--overlap',
            type=int,
            metavar='SECONDS',
            help='for which the old one signs too (default: a day)',
        )

    def take_action(self, args: argparse.Namespace) -> Table:
        return record(self.app.client.rotate_signing_secret(args.overlap))
