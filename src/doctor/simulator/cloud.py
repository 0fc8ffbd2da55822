"""The whole simulated cloud, and how its moves go on from stage to stage.

accepted    the scheduler has yet to choose
midway      both hosts are at work
arriving    an evacuated server is ACTIVE, but still names its old host
confirming  the source of a cold migration is letting go
"""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import get_args

from doctor.simulator.migrations import Migrations
from doctor.simulator.notifications import Notifier
from doctor.simulator.records import Migration, Server, Stage, State

NO_VALID_HOST = (
    'No valid host was found. There are not enough hosts available.'
)

# The record's status and the server's task, by kind of move.
_MIDWAY = {
    'evacuation': ('pre-migrating', 'rebuild_spawning'),
    'live-migration': ('running', 'migrating'),
    'migration': ('migrating', 'resize_migrating'),
}


class Cloud(Migrations):
    """Safe to share between threads. An unknown name or id is a KeyError."""

    def __init__(
        self,
        state: State,
        notifier: Notifier,
        clock: Callable[[], datetime] = lambda: datetime.now(UTC),
    ) -> None:
        super().__init__(state, notifier, clock)
        self._holds: dict[str | None, Stage] = {}  # None is every server
        self._doomed: dict[str, str] = {}

    def hold_moves(self, *server_ids: str, at: Stage = 'midway') -> None:
        """Stop these servers' moves, or all, when they reach a stage."""
        if at not in get_args(Stage):
            raise ValueError(f'A move has no stage {at!r}')
        with self._lock:
            self._holds.update(dict.fromkeys(server_ids or [None], at))

    def release_moves(self, *server_ids: str) -> None:
        """End the holds that named these servers, or all holds."""
        with self._lock:
            for key in server_ids or list(self._holds):
                del self._holds[key]

    def fail_move(
        self, server_id: str, reason: str = 'The hypervisor gave up.'
    ) -> None:
        """Let the server's present or next move fail midway."""
        self._doomed[server_id] = reason

    def run_tasks(self) -> None:
        """Carry out what was asked of hosts, and one stage of each move."""
        with self._lock:
            super().run_tasks()
            self.step_moves()

    def step_moves(self) -> bool:
        """Take each move one stage further, and say whether any could go."""
        with self._lock:
            moving = [self._state.migrations[id] for id in self._state.moving]
            due = [each for each in moving if not self._waits(each)]
            for migration in sorted(due, key=lambda each: each.number):
                self._step(migration)
            return bool(due)

    def finish_moves(self) -> None:
        """Step until every move has ended, is held, or waits for a host."""
        while self.step_moves():
            pass

    def _waits(self, move: Migration) -> bool:
        holds = self._holds.get(move.server_id), self._holds.get(None)
        workers = {move.destination}
        if move.stage == 'confirming':
            workers = {move.source}
        elif move.stage == 'midway' and not move.is_evacuation:
            workers.add(move.source)
        return move.stage in holds or not all(
            self.service(host).running for host in workers if host
        )

    def _step(self, move: Migration) -> None:
        server = self.server(move.server_id)
        if server.deleted:
            self._note(move, status='error', stage=None)
        elif move.stage == 'accepted':
            self._schedule(move, server)
        elif move.stage == 'confirming':
            self._let_go(move)
        elif move.stage == 'arriving':
            self._record_arrival(move)
        elif obstacle := self._obstacle(move, server):
            self._fail(move, obstacle, midway=True)
        elif move.is_evacuation:
            rebuilt = self._enter(server.id, 'active')
            self._notifier.server_event('rebuild.end', rebuilt, move.target)
            self._note(move, stage='arriving')
        elif move.kind == 'live-migration':
            self.move(server.id, move.target)
            self._unclaim(move)
            self._note(move, status='completed', stage=None)
        else:
            self._await_confirmation(move)

    def _schedule(self, move: Migration, server: Server) -> None:
        if not move.is_evacuation and not self._host_looks_up(server):
            reason = f'Compute service of {move.source} is unavailable.'
            self._fail(move, reason, midway=False)
        elif host := self._choose_host(server):
            status, task = _MIDWAY[move.kind]
            self._claims(host)[move.id] = server.id
            self._note(move, status=status, stage='midway', destination=host)
            # After a reset it has none, and the move fails at its next step.
            if server.task_state:
                self._save(server.id, task_state=task)
        else:
            self._fail(move, NO_VALID_HOST, midway=False)

    def _obstacle(self, move: Migration, server: Server) -> str | None:
        expected = _MIDWAY[move.kind][1]
        if server.task_state != expected:
            return (
                f'Conflict updating instance {server.id}. Expected task_state '
                f'{expected}, but it is {server.task_state}.'
            )
        # The scheduler did not see the members that were on their way.
        others = self._other_members(server)
        for id in self._claims(move.target):
            rival = self._state.migrations[id]
            peer = self.server(rival.server_id).group_id == server.group_id
            others[move.target] += peer and rival.stage == 'arriving'
        if not self._group_admits(server, +others, move.target):
            return 'Anti-affinity instance group policy was violated.'
        return self._doomed.pop(server.id, None)

    def _fail(self, move: Migration, reason: str, midway: bool) -> None:
        status = 'failed' if midway and move.is_evacuation else 'error'
        self._unclaim(move)
        self._note(move, status=status, stage=None, failure=reason)
        if move.is_evacuation or (midway and move.kind == 'migration'):
            self._enter(move.server_id, 'error')
        else:
            self._save(move.server_id, task_state=None)

    def _record_arrival(self, move: Migration) -> None:
        self._rehost(move.server_id, move.target, announce_ports=True)
        if move.was == 'stopped':
            self._enter(move.server_id, 'stopped')
        self._claim_source(move)
        self._note(move, status='done', stage=None)

    def _await_confirmation(self, move: Migration) -> None:
        announce = self._notifier.server_event
        sent = self._rehost(
            move.server_id,
            move.target,
            announce_ports=True,
            task_state='resize_migrated',
        )
        announce('resize.end', sent, move.source)
        landed = self._save(sent.id, vm_state='resized', task_state=None)
        announce('resize_finish.end', landed, move.target)
        self._claim_source(move)
        self._note(move, status='finished', stage=None)

    def _let_go(self, move: Migration) -> None:
        self._unclaim(move)
        self._note(move, status='confirmed', stage=None)
        settled = self._enter(move.server_id, move.was)
        self._notifier.server_event('resize_confirm.end', settled, move.source)

    def _claim_source(self, move: Migration) -> None:
        self._unclaim(move)
        self._claims(move.source)[move.id] = move.server_id

    def _unclaim(self, move: Migration) -> None:
        for host in filter(None, (move.source, move.destination)):
            self._claims(host).pop(move.id, None)

    def _start_compute(self, host: str) -> None:
        for move in self.migrations(source=host):
            if not move.is_evacuation:
                if move.stage == 'midway':
                    self._fail(move, f'{host} restarted.', midway=True)
            elif move.stage or move.status == 'done':
                self._claims(host).pop(move.id, None)
                self._note(move, status='completed')
        super()._start_compute(host)
