"""`doctor verify`. It imports the verification only when run."""

import argparse
import re

from doctor.client import durations
from doctor.client.base import Calling
from doctor.cmd.local_commands import add_config_file, within

_MAX_SECONDS = 60
_UNITS = {'': 1, 'ms': 0.001, 'msec': 0.001, **durations.SECONDS}


class VerifyCommand(Calling):
    """Time a drill through the live services, to a receiver of its own.

    A drill opens no fault, changes nothing and fires nobody's alarm. The exit
    code is 1 if it is late, or does not arrive.
    """

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            'host',
            nargs='?',
            help='to look up in the map (default: the first by name)',
        )
        parser.add_argument(
            '--limit',
            type=_seconds,
            default=1,
            metavar='TIME',
            help='as 0.5 or 50ms (default: 1 s)',
        )
        parser.add_argument(
            '--timeout',
            type=_seconds,
            default=10,
            metavar='TIME',
            help='the longest wait for a late drill (default: 10 s)',
        )
        parser.add_argument(
            '--count',
            type=within(1, 100),
            default=1,
            metavar='N',
            help='drills to send, one after another (default: 1)',
        )
        parser.add_argument(
            '-f',
            '--format',
            type=str.lower,
            choices=['table', 'json'],
            default='table',
        )
        receiver = parser.add_argument_group('the receiver')
        receiver.add_argument(
            '--listen',
            metavar='ADDRESS[:PORT]',
            help="default: this machine's address towards doctor-monitor, "
            'and a free port',
        )
        receiver.add_argument(
            '--url',
            help='by which the notifier reaches that port, behind NAT or a '
            'proxy',
        )
        results = parser.add_argument_group("results, for OPNFV's TestAPI")
        results.add_argument(
            '--report-to', metavar='URL', help='as https://HOST/api/v1/results'
        )
        results.add_argument(
            '--report-field',
            action='append',
            default=[],
            metavar='NAME=VALUE',
            help='as pod_name=pod1; may be repeated',
        )
        add_config_file(parser, 'for the report_ options of [profiler]')

    def take_action(self, args: argparse.Namespace) -> int:
        from doctor.cmd import verifying

        return int(not verifying.run(args, lambda: self.app.client))


def _seconds(text: str) -> float:
    found = re.fullmatch(r'(\d+\.?\d*|\.\d+)\s*([a-z]*)', text.strip().lower())
    if not found or found[2] not in _UNITS:
        raise argparse.ArgumentTypeError('write it as 0.5, 2s or 50ms')
    seconds = float(found[1]) * _UNITS[found[2]]
    if not 0 < seconds <= _MAX_SECONDS:
        raise argparse.ArgumentTypeError(
            f'must be over 0 and at most {_MAX_SECONDS} s; a bare number is '
            'in seconds'
        )
    return seconds
