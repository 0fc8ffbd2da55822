"""`doctor profile`. It imports the profiler only when run."""

import argparse
from collections.abc import Iterable

from doctor.client.commands.arguments import add_config_file, within
from doctor.client.commands.finding import FAULT_HELP
from doctor.client.connection import Json
from doctor.cmd.timing_command import TimingCommand


class ProfileCommand(TimingCommand):
    """Show where a fault's time went, or percentiles of many.

    With --log and no FAULT it reads only the logs, and needs neither Doctor's
    services nor a login. With neither, it takes Doctor's latest fault.
    """

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            'faults',
            nargs='*',
            metavar='FAULT',
            help=FAULT_HELP,
        )
        parser.add_argument(
            '--last',
            type=within(1, 1000),
            metavar='N',
            help='the N latest faults',
        )
        parser.add_argument('--host', help="only this host's faults")
        parser.add_argument(
            '--each',
            action='store_true',
            help='of many faults, draw every timeline too',
        )
        add_config_file(parser)
        logs = parser.add_argument_group('log files')
        logs.add_argument(
            '--log',
            nargs='+',
            action='extend',
            default=[],
            metavar='PATH',
            help='files, also .gz, .bz2 or .xz; folders; or - for stdin',
        )
        for option, metavar, help in (
            ('--pattern', "'CHECKPOINT REGEX'", 'a further pattern'),
            (
                '--time-zone',
                '[FILE=]ZONE',
                'of times that name none (default: UTC)',
            ),
            (
                '--clock-ahead',
                'FILE=MS',
                "correct a log's clock; negative if it is behind",
            ),
        ):
            logs.add_argument(
                option,
                action='append',
                default=[],
                metavar=metavar,
                help=f'{help}; may be repeated',
            )
        super().add_arguments(parser)

    def fetch(self, args: argparse.Namespace) -> Json:
        from doctor.cmd.profiling import Profiling

        self._run = Profiling(args, lambda: self.client, self.app.progress.say)
        return self._run.as_json()

    def draw(self, args: argparse.Namespace) -> Iterable[str]:
        return self._run.lines(args.each)

    def conclude(self, args: argparse.Namespace) -> None:
        if verdict := self._run.report():
            self.app.progress.say(f'Stored as a {verdict}.')
