"""Nova's records of moves, and the calls that start them."""

from dataclasses import replace
from typing import Any

from doctor.simulator import actions
from doctor.simulator.actions import BadRequestError, ConflictError
from doctor.simulator.records import Migration, Server, Service, stable_id
from doctor.simulator.scheduling import Scheduling


class Migrations(Scheduling):
    """The part of a move that is the API's. `Cloud` carries it out."""

    def migrations(
        self,
        server_id: str | None = None,
        source: str | None = None,
        recorded: bool = True,
    ) -> list[Migration]:
        """Oldest first: the records that Nova shows, or else all moves."""
        with self._lock:
            if server_id is None:
                found = list(self._state.migrations.values())
            else:
                server = self._state.servers.get(server_id)
                ids = server.migration_ids if server else ()
                found = [self._state.migrations[id] for id in ids]
            return [
                each
                for each in found
                if source in (None, each.source)
                and (each.is_recorded or not recorded)
                and not self.server(each.server_id).deleted
            ]

    def evacuate(self, server_id: str) -> None:
        with self._lock:
            server = self._admit(server_id, actions.EVACUATE)
            if self._host_looks_up(server):
                raise BadRequestError(
                    f'Compute service of {server.host} is still in use.'
                )
            accepted = self._begin(server, actions.EVACUATE)
            self._notifier.server_event('evacuate', accepted, None)

    def live_migrate(self, server_id: str) -> None:
        with self._lock:
            server = self._admit(server_id, actions.LIVE_MIGRATE)
            self._begin(server, actions.LIVE_MIGRATE)

    def migrate(self, server_id: str) -> None:
        with self._lock:
            server = self._admit(server_id, actions.MIGRATE)
            if not self._host_looks_up(server):
                raise ConflictError('Service is unavailable at this time.')
            self._begin(server, actions.MIGRATE)

    def confirm(self, server_id: str) -> None:
        with self._lock:
            self._admit(server_id, actions.CONFIRM)
            for each in self.migrations(server_id):
                if each.status == 'finished':
                    if not self.service(each.source).is_up(self.now()):
                        raise ConflictError(
                            'Service is unavailable at this time.'
                        )
                    self._note(each, status='confirming', stage='confirming')
                    return
            raise BadRequestError('Instance has not been resized.')

    def update_service(self, host: str, **flags: Any) -> Service:
        with self._lock:
            if flags.get('forced_down') is False and any(
                each.status == 'done' for each in self.migrations(source=host)
            ):
                raise BadRequestError(
                    f'Unable to unset forced_down on host {host} as it has '
                    'evacuation records that are done but not completed. '
                    'Restart its compute service first.'
                )
            return super().update_service(host, **flags)

    def _admit(self, server_id: str, action: actions.Check) -> Server:
        self._require_present(server_id)
        action.check(self.server(server_id))
        return self.server(server_id)

    def _begin(self, server: Server, move: actions.Move) -> Server:
        if server.host is None:
            raise ConflictError(f'Instance {server.id} is not ready')
        number = len(self._state.migrations) + 1
        migration = Migration(
            id=str(stable_id('migration', number)),
            number=number,
            server_id=server.id,
            kind=move.kind,
            source=server.host,
            was=server.vm_state,
            created_at=self.now(),
            updated_at=self.now(),
        )
        self._note(migration)
        ids = (*server.migration_ids, migration.id)
        return self._save(server.id, task_state=move.task, migration_ids=ids)

    def _note(self, migration: Migration, **changes: Any) -> Migration:
        noted = replace(migration, updated_at=self.now(), **changes)
        self._state.migrations[noted.id] = noted
        if noted.stage:
            self._state.moving.add(noted.id)
        else:
            self._state.moving.discard(noted.id)
        return noted
