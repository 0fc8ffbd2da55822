"""`doctor`."""

import importlib.metadata
import sys

from cliff.command import Command
from cliff.commandmanager import CommandManager

from doctor.client import (
    alarm_commands,
    base,
    block_commands,
    domain_commands,
    fault_commands,
    maintenance_commands,
    node_commands,
    port_commands,
    recovery_commands,
    rehearsal_command,
    silence_commands,
)
from doctor.cmd import (
    check_command,
    local_commands,
    oneview_commands,
    profile_command,
    verify_command,
)

_COMMANDS: dict[str, type[Command]] = {
    'check': check_command.CheckCommand,
    'demo': local_commands.DemoCommand,
    'demo maintenance': local_commands.MaintenanceDemoCommand,
    'sandbox': local_commands.SandboxCommand,
    'serve': local_commands.ServeCommand,
    'alarm test': alarm_commands.AlarmTest,
    'delivery list': alarm_commands.DeliveryList,
    'delivery replay': alarm_commands.DeliveryReplay,
    'delivery show': alarm_commands.DeliveryShow,
    'fault clear': fault_commands.FaultClear,
    'fault confirm': fault_commands.FaultConfirm,
    'fault list': fault_commands.FaultList,
    'fault report': fault_commands.FaultReport,
    'fault show': fault_commands.FaultShow,
    'host enrol': fault_commands.HostEnrol,
    'host list': fault_commands.HostList,
    'host show': fault_commands.HostShow,
    'profile': profile_command.ProfileCommand,
    'rehearse': rehearsal_command.Rehearse,
    'report list': fault_commands.ReportList,
    'secret rotate': alarm_commands.SecretRotate,
    'secret show': alarm_commands.SecretShow,
    'verify': verify_command.VerifyCommand,
    **block_commands.COMMANDS,
    **domain_commands.COMMANDS,
    **maintenance_commands.COMMANDS,
    **node_commands.COMMANDS,
    **oneview_commands.COMMANDS,
    **port_commands.COMMANDS,
    **recovery_commands.COMMANDS,
    **silence_commands.COMMANDS,
}


def main() -> int:
    manager = CommandManager('doctor.commands')
    for name, command in _COMMANDS.items():
        manager.add_command(name, command)
    app = base.ClientApp(
        'Fault management for OpenStack.',
        importlib.metadata.version('nfv-doctor'),
        manager,
        deferred_help=True,
    )
    return app.run(sys.argv[1:] or ['--help'])
