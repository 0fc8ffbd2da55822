"""`doctor`."""

import importlib.metadata
import sys

from cliff.command import Command
from cliff.commandmanager import CommandManager

from doctor.client import commands
from doctor.cmd import local_commands

_COMMANDS: dict[str, type[Command]] = {
    'demo': local_commands.DemoCommand,
    'sandbox': local_commands.SandboxCommand,
    'serve': local_commands.ServeCommand,
    'fault clear': commands.FaultClear,
    'fault confirm': commands.FaultConfirm,
    'fault list': commands.FaultList,
    'fault report': commands.FaultReport,
    'fault show': commands.FaultShow,
    'host list': commands.HostList,
    'host show': commands.HostShow,
    'report list': commands.ReportList,
}


def main() -> int:
    manager = CommandManager('doctor.commands')
    for name, command in _COMMANDS.items():
        manager.add_command(name, command)
    app = commands.ClientApp(
        'Fault management for OpenStack.',
        importlib.metadata.version('nfv-doctor'),
        manager,
        deferred_help=True,
    )
    return app.run(sys.argv[1:] or ['--help'])
