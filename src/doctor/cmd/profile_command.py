"""`doctor profile`. It imports the profiler only when run."""

import argparse

from doctor.client.base import Calling
from doctor.cmd.local_commands import add_config_file, within


class ProfileCommand(Calling):
    """Show where a fault's time went, or the percentiles of many.

    With --log and no FAULT it reads only the logs, and needs neither Doctor's
    services nor a login. With neither, it takes Doctor's latest fault.
    """

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            'faults',
            nargs='*',
            metavar='FAULT',
            help="a fault's id, or a host for its open or latest one",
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
        parser.add_argument(
            '-f',
            '--format',
            type=str.lower,
            choices=['table', 'json'],
            default='table',
        )
        add_config_file(parser, 'default: /etc/doctor/doctor.conf')
        logs = parser.add_argument_group('log files')
        logs.add_argument(
            '--log',
            nargs='+',
            action='extend',
            default=[],
            metavar='PATH',
            help='files, also .gz, .bz2 or .xz; folders; or - for stdin',
        )
        results = parser.add_argument_group("results, for OPNFV's TestAPI")
        results.add_argument(
            '--report-to',
            metavar='URL',
            help='as https://HOST/api/v1/results',
        )
        for group, option, metavar, help in (
            (logs, '--pattern', "'CHECKPOINT REGEX'", 'a further pattern'),
            (
                logs,
                '--time-zone',
                '[FILE=]ZONE',
                'of times that name none (default: UTC)',
            ),
            (
                logs,
                '--clock-ahead',
                'FILE=MS',
                "correct a log's clock; negative if it is behind",
            ),
            (results, '--report-field', 'NAME=VALUE', 'as pod_name=pod1'),
        ):
            group.add_argument(
                option,
                action='append',
                default=[],
                metavar=metavar,
                help=f'{help}; may be repeated',
            )

    def take_action(self, args: argparse.Namespace) -> None:
        from doctor.client.text import printable
        from doctor.cmd import profiling
        from doctor.profiler.errors import ProfileError

        try:
            profiling.run(args, lambda: self.app.client)
        except ProfileError as error:
            raise ProfileError(printable(str(error))) from None
