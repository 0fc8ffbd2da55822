"""Nova's rules for the states of a server, as tables."""

from dataclasses import dataclass

from doctor.simulator.records import PowerState, Server

STATUS = {
    'active': 'ACTIVE',
    'building': 'BUILD',
    'deleted': 'DELETED',
    'error': 'ERROR',
    'paused': 'PAUSED',
    'rescued': 'RESCUE',
    'resized': 'VERIFY_RESIZE',
    'shelved': 'SHELVED',
    'shelved_offloaded': 'SHELVED_OFFLOADED',
    'soft-delete': 'SOFT_DELETED',
    'stopped': 'SHUTOFF',
    'suspended': 'SUSPENDED',
}
# Only a few tasks show in the status: a failed server reboots as ERROR.
_STATUS_DURING_TASK = {
    ('active', 'migrating'): 'MIGRATING',
    ('active', 'rebooting'): 'REBOOT',
    ('active', 'rebooting_hard'): 'HARD_REBOOT',
    ('active', 'rebuilding'): 'REBUILD',
    ('error', 'rebuilding'): 'REBUILD',
    ('stopped', 'rebuilding'): 'REBUILD',
}

# Error is missing because it says nothing about the guest.
POWER_STATE = {
    'active': PowerState.RUNNING,
    'building': PowerState.PENDING,
    'deleted': PowerState.PENDING,
    'paused': PowerState.PAUSED,
    'rescued': PowerState.RUNNING,
    'resized': PowerState.RUNNING,
    'shelved': PowerState.SHUTDOWN,
    'shelved_offloaded': PowerState.SHUTDOWN,
    'soft-delete': PowerState.SHUTDOWN,
    'stopped': PowerState.SHUTDOWN,
    'suspended': PowerState.SUSPENDED,
}


class ConflictError(Exception):
    """The request does not fit the present state."""


@dataclass(frozen=True)
class Action:
    """Something that the API accepts and the server's host carries out."""

    verb: str
    event: str
    task: str
    outcome: str
    from_states: tuple[str, ...]
    # None stands for any task.
    from_tasks: tuple[str | None, ...] | None = (None,)

    def check(self, server: Server) -> None:
        if server.vm_state not in self.from_states:
            obstacle = f'vm_state {server.vm_state}'
        elif self.from_tasks and server.task_state not in self.from_tasks:
            obstacle = f'task_state {server.task_state}'
        else:
            return
        raise ConflictError(
            f"Cannot '{self.verb}' instance {server.id} "
            f'while it is in {obstacle}'
        )


START = Action('start', 'power_on', 'powering-on', 'active', ('stopped',))
STOP = Action(
    'stop', 'power_off', 'powering-off', 'stopped', ('active', 'error')
)
SOFT_REBOOT = Action('reboot', 'reboot', 'rebooting', 'active', ('active',))
HARD_REBOOT = Action(
    'reboot',
    'reboot',
    'rebooting_hard',
    'active',
    ('active', 'error', 'paused', 'stopped', 'suspended'),
    # Nova lets one reboot overtake another, so a resend reboots twice.
    from_tasks=(None, 'rebooting', 'rebooting_hard'),
)
DELETE = Action(
    'delete', 'delete', 'deleting', 'deleted', tuple(STATUS), from_tasks=None
)

ACTION_OF_TASK: dict[str | None, Action] = {
    action.task: action
    for action in (START, STOP, SOFT_REBOOT, HARD_REBOOT, DELETE)
}


def check_vm_state(vm_state: str) -> None:
    if vm_state not in STATUS:
        raise ValueError(f'Nova has no vm_state {vm_state!r}')


def status_of(server: Server) -> str:
    key = server.vm_state, server.task_state or ''
    return _STATUS_DURING_TASK.get(key, STATUS[server.vm_state])
