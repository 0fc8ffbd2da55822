"""`doctor verify`. It imports the verification only when run."""

import argparse
from collections.abc import Iterable

from doctor.client.commands import times
from doctor.client.commands.arguments import add_config_file, within
from doctor.client.connection import Json
from doctor.cmd.timing_command import TimingCommand

_MAX_SECONDS = 60


class VerifyCommand(TimingCommand):
    """Time a drill through the live services.

    A drill goes to a receiver of this command's own. It opens no fault,
    changes nothing and fires nobody's alarm. The exit code is 1 if it is late,
    or does not arrive.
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
        super().add_arguments(parser)
        add_config_file(parser, 'for the report_ options of [profiler]')

    def fetch(self, args: argparse.Namespace) -> Json:
        from doctor.cmd import verifying

        # Mistakes in `args` are found before any drill.
        place = verifying.place_of(args)
        self._reporting = verifying.reporting_of(args)
        self._summary = verifying.verify(
            args, self.client, place, self.app.progress
        )
        return self._summary.as_json()

    def draw(self, args: argparse.Namespace) -> Iterable[str]:
        yield from self._summary.lines()
        if self._summary.passed:
            yield self._summary.verdict

    def conclude(self, args: argparse.Namespace) -> None:
        from doctor.cmd import verifying

        if not self._summary.passed:
            print(self._summary.verdict, file=self.app.stderr)
            self.exit_status = 1
        if self._reporting:
            verifying.report(self._summary, self._reporting)


def _seconds(text: str) -> float:
    try:
        seconds = times.seconds(text)
    except argparse.ArgumentTypeError:
        raise argparse.ArgumentTypeError(
            'write it as 0.5, 2s or 50ms'
        ) from None
    if not 0 < seconds <= _MAX_SECONDS:
        raise argparse.ArgumentTypeError(
            f'must be over 0 and at most {_MAX_SECONDS} s; a bare number is '
            'in seconds'
        )
    return seconds
