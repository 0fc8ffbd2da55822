"""`doctor check`. It imports the checks only when run."""

import argparse
import logging
import textwrap
from typing import TYPE_CHECKING, Any

from cliff import lister

from doctor.client.base import Lines, Table
from doctor.cmd.local_commands import add_config_file, within

if TYPE_CHECKING:
    from doctor.checkup.finding import Finding

_WIDTH = 36


class CheckCommand(lister.Lister):
    """Try all that doctor.conf names, change nothing, and say what to mend.

    The exit code is 1 if a check failed.
    """

    def get_parser(self, prog_name: str) -> Any:
        parser = super().get_parser(prog_name)
        add_config_file(parser, 'default: /etc/doctor/doctor.conf')
        parser.add_argument(
            '--listen',
            type=within(0, 3600),
            default=3,
            metavar='SECONDS',
            help="the longest wait for one of Nova's notifications "
            '(default: 3)',
        )
        return parser

    def run(self, args: argparse.Namespace) -> int:
        super().run(args)
        return int(self._failed)

    def take_action(self, args: argparse.Namespace) -> Table:
        from doctor.checkup.finding import Finding, Result

        # Libraries would say it all again, and less carefully.
        logging.disable()
        try:
            findings = _findings(args.config_file, args.listen)
        finally:
            logging.disable(logging.NOTSET)
        self._failed = any(f.result is Result.FAILED for f in findings)
        return Finding._fields, [list(map(_cell, f)) for f in findings]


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
