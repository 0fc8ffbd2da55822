"""What `doctor profile` and `doctor verify` share."""

import abc
import argparse
from collections.abc import Iterable, Sequence
from typing import Any

from doctor.client import ClientError
from doctor.client.commands import arguments
from doctor.client.commands.base import Showing


class TimingCommand(Showing):
    """It draws a picture in place of a table, and may post its result."""

    @abc.abstractmethod
    def draw(self, args: argparse.Namespace) -> Iterable[str]: ...

    @abc.abstractmethod
    def conclude(self, args: argparse.Namespace) -> None:
        """Once the result is printed, so that a failure does not lose it."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        add = parser.add_argument_group(
            "results, for OPNFV's TestAPI"
        ).add_argument
        add(
            '--report-to',
            type=arguments.url,
            metavar='URL',
            help='as https://HOST/api/v1/results',
        )
        add(
            '--report-field',
            action='append',
            default=[],
            metavar='NAME=VALUE',
            help='as pod_name=pod1; may be repeated',
        )

    def run(self, args: argparse.Namespace) -> int:
        from doctor.profiler.errors import ProfileError

        try:
            super().run(args)
            self.app.stdout.flush()
            self.conclude(args)
        except ProfileError as error:
            raise ClientError(str(error)) from error
        return self.exit_status

    def produce_output(
        self, args: argparse.Namespace, names: Sequence[str], data: Any
    ) -> int:
        from doctor.profiler.drawing import encodable

        if args.formatter != 'table' or args.columns:
            return super().produce_output(args, names, data)
        for line in self.draw(args):
            print(
                encodable(line, self.app.stdout.encoding), file=self.app.stdout
            )
        return 0
