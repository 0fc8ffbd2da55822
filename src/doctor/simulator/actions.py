"""Nova's rules for the states of a server, as tables."""

from dataclasses import dataclass, field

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
    ('active', 'rebuild_spawning'): 'REBUILD',
    ('error', 'rebuild_spawning'): 'REBUILD',
    ('stopped', 'rebuild_spawning'): 'REBUILD',
    ('paused', 'migrating'): 'MIGRATING',
    ('active', 'resize_prep'): 'RESIZE',
    ('stopped', 'resize_prep'): 'RESIZE',
    ('active', 'resize_migrating'): 'RESIZE',
    ('stopped', 'resize_migrating'): 'RESIZE',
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


class BadRequestError(Exception):
    """A conflict that Nova answers with 400."""


@dataclass(frozen=True)
class Check:
    """The states in which the API accepts a call."""

    verb: str
    from_states: tuple[str, ...]
    # None stands for any task.
    from_tasks: tuple[str | None, ...] | None = field(
        default=(None,), kw_only=True
    )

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


@dataclass(frozen=True)
class Action(Check):
    """Something that the API accepts and the server's host carries out."""

    event: str
    task: str
    outcome: str


@dataclass(frozen=True)
class Move(Check):
    kind: str  # in migration records
    action: str  # in the log of instance actions
    event: str  # there too
    task: str


START = Action('start', ('stopped',), 'power_on', 'powering-on', 'active')
STOP = Action(
    'stop', ('active', 'error'), 'power_off', 'powering-off', 'stopped'
)
SOFT_REBOOT = Action('reboot', ('active',), 'reboot', 'rebooting', 'active')
HARD_REBOOT = Action(
    'reboot',
    ('active', 'error', 'paused', 'stopped', 'suspended'),
    'reboot',
    'rebooting_hard',
    'active',
    # Nova lets one reboot overtake another, so a resend reboots twice.
    from_tasks=(None, 'rebooting', 'rebooting_hard'),
)
DELETE = Action(
    'delete', tuple(STATUS), 'delete', 'deleting', 'deleted', from_tasks=None
)

EVACUATE = Move(
    'evacuate',
    ('active', 'stopped', 'error'),
    kind='evacuation',
    action='evacuate',
    event='rebuild_server',
    task='rebuilding',
    from_tasks=None,
)
LIVE_MIGRATE = Move(
    'os-migrateLive',
    ('active', 'paused'),
    kind='live-migration',
    action='live-migration',
    event='conductor_live_migrate_instance',
    task='migrating',
)
MIGRATE = Move(
    'migrate',
    ('active', 'stopped'),
    kind='migration',
    action='migrate',
    event='conductor_migrate_server',
    task='resize_prep',
)
CONFIRM = Check('confirmResize', ('resized',))

MOVES = {move.kind: move for move in (EVACUATE, LIVE_MIGRATE, MIGRATE)}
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
