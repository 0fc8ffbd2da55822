"""How the simulated hosts and servers behave."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from doctor.simulator import actions
from doctor.simulator.actions import Action, ConflictError
from doctor.simulator.identity import ACCOUNTS
from doctor.simulator.networking import Networking, port_of
from doctor.simulator.notifications import Notifier
from doctor.simulator.records import (
    PowerState,
    Provider,
    Server,
    Service,
    State,
)
from doctor.simulator.state import new_server
from doctor.simulator.state import save as save_state


class Compute(Networking):
    """The part of the cloud that is its hosts and their servers."""

    def __init__(
        self, state: State, notifier: Notifier, clock: Callable[[], datetime]
    ) -> None:
        super().__init__(state, notifier)
        self._clock = clock
        self._slow_to_boot: set[str] = set()
        self._host_of_provider = {
            each.provider.id: each.host for each in state.services.values()
        }
        self._residents: defaultdict[str | None, set[str]] = defaultdict(set)
        for server in self.servers():
            self._residents[server.host].add(server.id)

    @property
    def notifying(self) -> bool:
        """While this is false, notifications are lost."""
        return self._notifier.enabled

    @notifying.setter
    def notifying(self, enabled: bool) -> None:
        self._notifier.enabled = enabled

    def now(self) -> datetime:
        """Tell the time as Nova's database keeps it: in whole seconds."""
        return self._clock().replace(microsecond=0)

    def save(self, path: Path) -> None:
        with self._lock:
            save_state(self._state, path)

    # Hosts

    def services(self) -> list[Service]:
        with self._lock:
            return list(self._state.services.values())

    def service(self, host: str) -> Service:
        return self._state.services[host]

    def service_of_provider(self, provider_id: str) -> Service:
        return self.service(self._host_of_provider[provider_id])

    def set_power(self, host: str, on: bool) -> None:
        """Break or mend a host. Nova is not told, as in life."""
        with self._lock:
            if self.service(host).powered == on:
                return
            self._change_service(host, powered=on, booting=on)
            if on and host not in self._slow_to_boot:
                self._start_compute(host)

    def hang(self, host: str) -> None:
        """It keeps its power, and does nothing until that has been cut."""
        with self._lock:
            self._change_service(host, booting=True)

    def hold_boot(self, host: str) -> None:
        """When the host is next powered on, its nova-compute is to wait."""
        self._require_host(host)
        self._slow_to_boot.add(host)

    def release_boot(self, host: str) -> None:
        with self._lock:
            self._slow_to_boot.discard(host)
            if self.service(host).booting:
                self._start_compute(host)

    def heartbeat(self) -> None:
        """Let every powered host report in, forced down or not."""
        with self._lock:
            for service in self.services():
                if service.running:
                    self._beat(service.host)

    def update_service(self, host: str, **flags: Any) -> Service:
        """Write `forced_down`, `disabled` or `disabled_reason`."""
        with self._lock:
            service = self.service(host)
            changed = replace(service, **flags) != service
            exactly = self._clock()
            if changed:
                stored = exactly.replace(microsecond=0)
                self._change_service(host, updated_at=stored, **flags)
            service = self.service(host)
            self._notifier.service_updated(service)
            # Only the reply has the microseconds: the database drops them.
            return replace(service, updated_at=exactly) if changed else service

    def set_aggregates(
        self, host: str, aggregates: Iterable[str], generation: int | None
    ) -> Provider:
        """Without a generation, as before 1.19: none is checked or raised."""
        with self._lock:
            provider = self.service(host).provider
            if generation not in (None, provider.generation):
                raise ConflictError("The provider's generation has changed.")
            raised = provider.generation + (generation is not None)
            provider = Provider(provider.id, tuple(aggregates), raised)
            self._change_service(host, provider=provider)
            return provider

    def _require_host(self, host: str) -> None:
        if host not in self._state.services:
            raise KeyError(host)

    def _start_compute(self, host: str) -> None:
        self._change_service(host, booting=False)
        self._beat(host)
        for server in self.servers(host):
            self._notice_guest_is_off(server)

    def _beat(self, host: str) -> None:
        now = self.now()
        self._change_service(host, last_seen_up=now, updated_at=now)

    def _change_service(self, host: str, **changes: Any) -> None:
        self._state.services[host] = replace(self.service(host), **changes)

    # Servers

    def servers(self, host: str | None = None) -> list[Server]:
        """List the servers that are not deleted, oldest first."""
        with self._lock:
            if host is None:
                everyone = self._state.servers.values()
                return [server for server in everyone if not server.deleted]
            here = map(self.server, self._residents.get(host, ()))
            return sorted(here, key=lambda server: server.number)

    def servers_before(
        self, marker: Server | None, host: str | None = None
    ) -> Iterator[Server]:
        """Newest first, so that a page does not cost the whole cloud."""
        end = marker.number - 1 if marker else len(self._numbered)
        if host is not None:
            return (s for s in reversed(self.servers(host)) if s.number <= end)
        older = (self.server(self._numbered[n]) for n in reversed(range(end)))
        return (server for server in older if not server.deleted)

    def server(self, server_id: str) -> Server:
        """Return a server, even one whose `vm_state` is 'deleted'."""
        return self._state.servers[server_id]

    def boot(
        self,
        project_name: str,
        host: str,
        vm_state: str = 'active',
        volume_backed: bool = False,
    ) -> Server:
        actions.check_vm_state(vm_state)
        self._require_host(host)
        with self._lock:
            owner = ACCOUNTS[project_name]
            server = new_server(self._state, owner, self.now())
            server = replace(server, volume_backed=volume_backed)
            self._state.servers[server.id] = server
            self._enlist(server)
            self._notifier.server_updated(server, server)
            built = self._enter(server.id, vm_state, host=host)
            self._announce_port('create.end', port_of(built))
            self._notifier.server_event('create.end', built, host)
            return self.server(server.id)

    def move(self, server_id: str, host: str) -> None:
        """Migrate a server live, at once and whatever its state."""
        announce = self._notifier.server_event
        self._require_host(host)
        with self._lock:
            source = self.server(server_id).host
            leaving = self._save(server_id, task_state='migrating')
            announce('live_migration_pre.start', leaving, host)
            announce('live_migration_pre.end', leaving, host)
            announce('live_migration_post.start', leaving, source)
            announce('live_migration_post_dest.start', leaving, host)
            arrived = self._rehost(server_id, host, task_state=None)
            announce('live_migration_post_dest.end', arrived, host)
            # The source speaks last, and still names itself as the host.
            announce('live_migration_post.end', leaving, source)

    def set_state(
        self, server_id: str, vm_state: str, task_state: str | None = None
    ) -> None:
        """Put a server in any state. A task set here never completes."""
        actions.check_vm_state(vm_state)
        with self._lock:
            self._enter(server_id, vm_state, task_state=task_state)

    def set_metadata(self, server_id: str, metadata: dict[str, str]) -> None:
        with self._lock:
            self._save(server_id, metadata=dict(metadata))

    def reset_state(self, server_id: str, vm_state: str) -> None:
        """Relabel a server as Nova's call does: the guest is untouched."""
        with self._lock:
            self._require_present(server_id)
            self._save(server_id, vm_state=vm_state, task_state=None)

    def delete(self, server_id: str) -> None:
        with self._lock:
            self.request(server_id, actions.DELETE)
            if not self.server(server_id).deleted:
                self._carry_out(self.server(server_id))

    def request(self, server_id: str, action: Action) -> None:
        """Accept an action, for the host to carry out when it can."""
        with self._lock:
            self._require_present(server_id)
            server = self.server(server_id)
            action.check(server)
            self._save(server_id, task_state=action.task)
            self._state.queued.add(server_id)
            # Nova's API deletes by itself when it knows that no host will.
            if action is actions.DELETE and not self._host_looks_up(server):
                self._carry_out(self.server(server_id))

    def run_tasks(self) -> None:
        """Let every powered host carry out what was asked of it."""
        with self._lock:
            for server_id in list(self._state.queued):
                server = self.server(server_id)
                if server.host and self.service(server.host).running:
                    self._carry_out(server)

    def _require_present(self, server_id: str) -> None:
        if self.server(server_id).deleted:
            raise ConflictError(f'Instance {server_id} has been deleted')

    def _host_looks_up(self, server: Server) -> bool:
        if server.host is None:
            return False
        return self.service(server.host).is_up(self.now())

    def _carry_out(self, server: Server) -> None:
        action = actions.ACTION_OF_TASK[server.task_state]
        announce = self._notifier.server_event
        announce(f'{action.event}.start', server, server.host)
        done = self._enter(server.id, action.outcome)
        if done.deleted:
            self._announce_port('delete.end', port_of(server))
        announce(f'{action.event}.end', done, server.host)

    def _notice_guest_is_off(self, server: Server) -> None:
        was_on = server.power_state in (PowerState.RUNNING, PowerState.PAUSED)
        moves = self._state.moving.intersection(server.migration_ids)
        if not was_on or moves or server.id in self._state.queued:
            return
        if server.vm_state in ('active', 'paused'):
            self._enter(server.id, 'stopped')
        else:
            self._save(server.id, power_state=PowerState.SHUTDOWN)

    def _rehost(
        self,
        server_id: str,
        host: str,
        announce_ports: bool = False,
        **changes: Any,
    ) -> Server:
        """Neutron announces a rebinding, but not that of a live migration."""
        own = self.server(server_id).port
        own = replace(own, revision=own.revision + 1)
        server = self._save(server_id, host=host, port=own, **changes)
        others = [
            self.change_port(port.id, host=host)
            for port in self.loose_ports()
            if port.device_id == server_id
        ]
        if announce_ports:
            for port in (port_of(server), *others):
                self._announce_port('update.end', port)
        return server

    def _enter(self, server_id: str, vm_state: str, **changes: Any) -> Server:
        changes.setdefault('task_state', None)
        if vm_state in actions.POWER_STATE:
            changes['power_state'] = actions.POWER_STATE[vm_state]
        if vm_state == 'shelved_offloaded':
            changes['host'] = None
        return self._save(server_id, vm_state=vm_state, **changes)

    def _save(self, server_id: str, **changes: Any) -> Server:
        """Store a change, and return the server as notifications show it.

        They carry the `updated_at` of the save before: Nova's do too.
        """
        old = self.server(server_id)
        shown = replace(old, **changes)
        self._state.servers[server_id] = replace(shown, updated_at=self.now())
        self._residents[old.host].discard(server_id)
        if not shown.deleted:
            self._residents[shown.host].add(server_id)
        if 'task_state' in changes:
            self._state.queued.discard(server_id)
        self._notifier.server_updated(old, shown)
        return shown
