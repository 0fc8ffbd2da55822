"""The commands of `doctor` that run services rather than call them.

Each imports the services only when run, so that the others start quickly.
"""

import argparse
import dataclasses
import json
import shlex
from pathlib import Path
from typing import TYPE_CHECKING

from doctor.client.commands.arguments import add_config_file, within
from doctor.client.commands.base import Command, Commands

if TYPE_CHECKING:
    from doctor.cmd.sandbox import Addresses, Sandbox

_MAX_HOSTS, _MAX_SERVERS_PER_HOST = 10_000, 1000


class ServeCommand(Command):
    """Run all services in one process."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        add_config_file(parser)

    def take_action(self, args: argparse.Namespace) -> None:
        from doctor.cmd import assembly, services

        argv = [f'--config-file={file}' for file in args.config_file]
        if self.app.options.debug:
            argv.append('--debug')
        services.serve('doctor', assembly.SERVICES, argv)


class DemoCommand(Command):
    """Play a host failure on a simulated cloud."""

    def take_action(self, args: argparse.Namespace) -> None:
        from doctor.cmd import demo

        sandbox = _sandbox(None, hosts=3, servers_per_host=4)
        demo.play(sandbox, lambda line: print(line, flush=True))


class MaintenanceDemoCommand(Command):
    """Play rolling maintenance on a simulated cloud.

    An active/standby application keeps serving throughout.
    """

    def take_action(self, args: argparse.Namespace) -> None:
        from doctor.cmd import maintenance_demo

        sandbox = _sandbox(None, hosts=3, servers_per_host=0)
        maintenance_demo.play(sandbox, lambda line: print(line, flush=True))


class SandboxCommand(Command):
    """Run Doctor on a simulated cloud, for clients to try."""

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            '--hosts',
            type=within(1, _MAX_HOSTS),
            default=3,
            metavar='N',
            help='default: 3',
        )
        parser.add_argument(
            '--servers-per-host',
            type=within(0, _MAX_SERVERS_PER_HOST),
            default=4,
            metavar='M',
            help='default: 4',
        )
        parser.add_argument(
            '--state-dir',
            type=Path,
            metavar='DIR',
            help='keep the database, the cloud and the log here, and go on '
            'from them next time',
        )
        add_config_file(parser, "read after the sandbox's own settings")
        parser.add_argument(
            '-f',
            '--format',
            type=str.lower,
            choices=['text', 'json', 'yaml', 'value'],
            default='text',
            help='of the addresses, which it prints when ready',
        )

    def take_action(self, args: argparse.Namespace) -> None:
        from doctor.core.runtime import until_signalled, wait_forever

        size = args.hosts, args.servers_per_host
        with (
            until_signalled(),
            _sandbox(args.state_dir, *size, *args.config_file).running() as at,
        ):
            print(_addresses(at, args.format), flush=True)
            wait_forever()


COMMANDS: Commands = {
    'demo': DemoCommand,
    'demo maintenance': MaintenanceDemoCommand,
    'sandbox': SandboxCommand,
}


def _sandbox(
    state_dir: Path | None, hosts: int, servers_per_host: int, *files: str
) -> 'Sandbox':
    from doctor.cmd import startup
    from doctor.cmd.sandbox import Sandbox

    with startup.checked('doctor'):
        sandbox = Sandbox(state_dir, hosts, servers_per_host, files)
        startup.set_up_logging(sandbox.conf)
    return sandbox


def _addresses(at: 'Addresses', format: str) -> str:
    import yaml

    fields = dataclasses.asdict(at)
    return {
        'text': _invitation(at),
        'json': json.dumps(fields),
        'yaml': yaml.safe_dump(fields, sort_keys=False).rstrip(),
        'value': '\n'.join(fields.values()),
    }[format]


def _invitation(at: 'Addresses') -> str:
    from doctor.simulator.identity import PASSWORD

    return f"""\
Doctor is running on a simulated cloud. Ctrl-C ends it.

  Web page       {at.api}/ui/
  Its login      user admin, password {PASSWORD}, project admin
  API            {at.api}
  Monitor        {at.monitor}
  Monitor token  {at.monitor_token}
  Simulator      {at.simulator}

To break a host, in another terminal (other clouds: tenant-a, tenant-b):

  export OS_CLIENT_CONFIG_FILE={shlex.quote(at.clouds)} OS_CLOUD=admin
  curl -X PUT -d '{{"power": "off"}}' {at.simulator}/hosts/compute1
  doctor fault report compute1 --fenced
  doctor fault show compute1"""
