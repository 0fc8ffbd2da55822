"""`doctor check`. It imports the checks only when run."""

import argparse
import logging
import textwrap
from typing import TYPE_CHECKING

from doctor.client.commands.arguments import add_config_file, within
from doctor.client.commands.base import Listing
from doctor.client.commands.cells import Lines
from doctor.client.connection import Json

if TYPE_CHECKING:
    from doctor.checkup.finding import Finding

_WIDTH = 36


class CheckCommand(Listing):
    """Try all that doctor.conf names, and say what to mend.

    It changes nothing. The exit code is 1 if a check failed.
    """

    fields = 'check', 'result', 'detail', 'fix'

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        add_config_file(parser)
        parser.add_argument(
            '--listen',
            type=within(0, 3600),
            default=3,
            metavar='SECONDS',
            help="the longest wait for one of Nova's notifications "
            '(default: 3)',
        )

    def fetch(self, args: argparse.Namespace) -> list[Json]:
        from doctor.checkup.finding import Result

        self.app.progress.status = 'Checking'
        # Libraries would say it all again, and less carefully.
        logging.disable()
        try:
            findings = _findings(args.config_file, args.listen)
        finally:
            logging.disable(logging.NOTSET)
        self.exit_status = int(
            any(f.result is Result.FAILED for f in findings)
        )
        return [
            {k: _cell(v) for k, v in f._asdict().items()} for f in findings
        ]


def _findings(files: list[str], listen: int) -> list['Finding']:
    from oslo_config import cfg

    from doctor.checkup import finding, running
    from doctor.cmd import assembly, options
    from doctor.core.config import ConfigError

    check = 'configuration'
    try:
        conf = options.load([f'--config-file={file}' for file in files])
    except (ConfigError, cfg.Error) as error:
        return [finding.misconfigured(check, error)]
    sources = [*conf.config_file, *conf.config_dirs]
    if not sources:
        fix = 'write /etc/doctor/doctor.conf, or give --config-file'
        return [finding.failed(check, 'no file was found', fix)]
    rest = running.run(conf, listen, assembly.SERVICES)
    return [finding.ok(check, ', '.join(sources)), *rest]


def _cell(value: str) -> Lines:
    lines = textwrap.wrap(
        value, _WIDTH, break_long_words=False, break_on_hyphens=False
    )
    return Lines(str(value), lines)
