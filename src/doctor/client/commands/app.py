"""The program: its own options, finding a command, and ending cleanly."""

import argparse
import functools
import os
import signal
import traceback
from collections.abc import Mapping
from typing import Any

from cliff import app, commandmanager

from doctor.client import Client, ClientError
from doctor.client.commands import arguments, helping
from doctor.client.commands.base import Command, Commands
from doctor.client.commands.parser import Parser, UsageError
from doctor.client.commands.progress import Progress
from doctor.client.text import printable

_FAILED, _MISTYPED = 1, 2
_INTERRUPTED, _PIPE_CLOSED = 128 + signal.SIGINT, 128 + signal.SIGPIPE


class App(app.App):
    NAME = 'doctor'

    def __init__(self, version: str, topics: Mapping[str, Commands]) -> None:
        manager = commandmanager.CommandManager(None)
        super().__init__('Fault management for OpenStack.', version, manager)
        self.topics = {**topics, 'Help': helping.COMMANDS}
        for commands in self.topics.values():
            for name, command in commands.items():
                manager.add_command(name, command)

    def build_option_parser(
        self, description: Any, version: Any, argparse_kwargs: Any = None
    ) -> Any:
        parser = Parser(
            self.NAME,
            usage=f'{self.NAME} COMMAND [ARGUMENTS] [options]',
            description=description,
            add_help=False,
            allow_abbrev=False,
        )
        add = parser.add_argument_group('Options, anywhere').add_argument
        add(
            '--os-cloud',
            default=os.environ.get('OS_CLOUD') or None,
            metavar='NAME',
            help='an entry of clouds.yaml (or set OS_CLOUD); without it, the '
            'OS_* variables log in',
        )
        for door in 'api', 'monitor':
            variable = f'DOCTOR_{door.upper()}_URL'
            add(
                f'--{door}-url',
                type=arguments.url,
                default=os.environ.get(variable) or None,
                metavar='URL',
                help=f"in place of the catalog's (or set {variable})",
            )
        add('-q', '--quiet', action='store_true', help='show no progress')
        add(
            '-v',
            '--verbose',
            action='count',
            dest='verbose_level',
            default=0,
            help='log to stderr; twice, every request',
        )
        add('--log-file', metavar='FILE', help='log every request here')
        add('--debug', action='store_true', help='show tracebacks')
        add('--version', action='version', version=f'{self.NAME} {version}')
        add('-h', '--help', action='store_true', help='of any command')
        return parser

    @functools.cached_property
    def client(self) -> Client:
        from doctor.client.commands import login  # `--help` can do without

        return login.client(self.options, self.progress)

    def run(self, argv: list[str]) -> int:
        self.options = argparse.Namespace(debug=False)
        try:
            try:
                return self._run(argv)
            finally:
                self.stdout.flush()
        except KeyboardInterrupt:
            return _INTERRUPTED
        except BrokenPipeError:
            # Or Python would complain of its own last flush.
            os.dup2(os.open(os.devnull, os.O_WRONLY), self.stdout.fileno())
            return _PIPE_CLOSED
        except UsageError as error:
            return self._fail(str(error), _MISTYPED)
        except ClientError as error:
            return self._fail(str(error))
        except Exception as error:
            what = f'{type(error).__name__}: {error}'
            return self._fail(f'{what}; --debug shows where it went wrong')

    def find(self, words: list[str]) -> tuple[Command, str, list[str]]:
        """The command that they begin with, its name, and the other words."""
        try:
            factory, _, rest = self.command_manager.find_command(words)
        except ValueError:
            names = self.command_manager.get_command_names()
            raise UsageError(helping.no_command(words, names)) from None
        name = next(n for n, e in self.command_manager if e.load() is factory)
        command = factory(self, self.options)
        assert isinstance(command, Command)
        return command, name, rest

    def _run(self, argv: list[str]) -> int:
        self.options, words = self.parser.parse_known_args(argv)
        assert isinstance(self.parser, Parser)
        self.parser.refuse_blanks(self.options)
        try:
            self.configure_logging()
        except OSError as error:
            self.parser.error(f'--log-file: {error.strerror}')
        self.progress = Progress(self.stderr, self.options.quiet)
        if self.options.help or not words:
            self.stdout.write(helping.page(self, words))
            return 0
        command, name, rest = self.find(words)
        parser = command.get_parser(f'{self.NAME} {name}')
        args = parser.parse(rest, self.parser)
        try:
            return command.run(args)
        except ClientError as error:
            from doctor.client.commands import advice

            cloud = self.options.os_cloud
            attempt = advice.Attempt(name, parser.options_by_field(), cloud)
            raise ClientError(advice.explain(error, attempt)) from error

    def _fail(self, message: str, status: int = _FAILED) -> int:
        if self.options.debug:
            traceback.print_exc()
        line = printable(' '.join(message.split()))
        print(f'{self.NAME}: {line}', file=self.stderr)
        return status
