"""`doctor`."""

import importlib.metadata
import sys

from doctor.client.commands import (
    actions,
    blocks,
    deliveries,
    domains,
    faults,
    hosts,
    maintenance,
    nodes,
    ports,
    rehearsal,
    reports,
    services,
    silences,
)
from doctor.client.commands.app import App
from doctor.client.commands.base import Commands
from doctor.cmd import local_commands, oneview_commands
from doctor.cmd.check_command import CheckCommand
from doctor.cmd.profile_command import ProfileCommand
from doctor.cmd.verify_command import VerifyCommand

TOPICS: dict[str, Commands] = {
    'Trying it out': local_commands.COMMANDS,
    'Faults': {
        **faults.COMMANDS,
        **reports.COMMANDS,
        **rehearsal.COMMANDS,
        'profile': ProfileCommand,
    },
    'Hosts and fault domains': hosts.COMMANDS | domains.COMMANDS,
    'Holding Doctor back': silences.COMMANDS | actions.COMMANDS,
    'Webhooks (create alarms with `openstack alarm`)': deliveries.COMMANDS,
    'Maintenance': maintenance.COMMANDS,
    'Ports': ports.COMMANDS | blocks.COMMANDS,
    'Bare metal': nodes.COMMANDS | oneview_commands.COMMANDS,
    'Running Doctor': {
        'serve': local_commands.ServeCommand,
        **services.COMMANDS,
        'check': CheckCommand,
        'verify': VerifyCommand,
    },
}


def main() -> int:
    version = importlib.metadata.version('nfv-doctor')
    return App(version, TOPICS).run(sys.argv[1:])
