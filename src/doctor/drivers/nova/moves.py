"""Nova: moving servers to other hosts, and how each move went."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from doctor.drivers.nova.base import Json, NovaApi, calling_nova, parse_time
from doctor.inventory.model import Server
from doctor.inventory.room import Group


class Kind(StrEnum):
    EVACUATION = 'evacuation'
    LIVE = 'live-migration'
    COLD = 'migration'
    RESIZE = 'resize'


class Progress(StrEnum):
    RUNNING = 'running'
    TO_CONFIRM = 'to_confirm'
    SUCCEEDED = 'succeeded'
    FAILED = 'failed'


# Every other status is a stage on the way.
_PROGRESS = {
    'finished': Progress.TO_CONFIRM,
    'done': Progress.SUCCEEDED,
    'completed': Progress.SUCCEEDED,
    'confirmed': Progress.SUCCEEDED,
    'error': Progress.FAILED,
    'failed': Progress.FAILED,
    'cancelled': Progress.FAILED,
    'reverted': Progress.FAILED,
}
_MOVE_ACTIONS = ('evacuate', 'live-migration', 'migrate', 'resize')


@dataclass(frozen=True)
class Migration:
    """Nova's record of one move. It is deleted with its server."""

    id: str
    server_id: str
    kind: Kind
    status: str  # Nova's word
    source: str | None
    destination: str | None  # None until one is chosen
    created_at: datetime  # by Nova's clock, in whole seconds

    @property
    def progress(self) -> Progress:
        """Check a success against the server's host too.

        A source that restarts calls its evacuations `completed`, even those
        that are still under way.
        """
        return _PROGRESS.get(self.status, Progress.RUNNING)


class Guest(NamedTuple):
    server: Server
    metadata: Mapping[str, str]


class Moves(NovaApi):
    """Safe to share between threads. No call is ever sent twice.

    A call that starts a move returns once Nova has accepted it, and does not
    say which record is its own: note the earlier ones beforehand.
    """

    def live_migrate(self, server_id: str) -> None:
        """The server has a task at once, but the record comes later."""
        with calling_nova():
            self._client.servers.live_migrate(server_id, None, 'auto')

    def migrate(self, server_id: str) -> None:
        """The server has a task at once, but the record comes later."""
        with calling_nova():
            self._client.servers.migrate(server_id)

    def confirm(self, server_id: str) -> None:
        with calling_nova():
            self._client.servers.confirm_resize(server_id)

    def evacuate(self, server_id: str) -> None:
        """The record exists on return. Each call starts another evacuation."""
        with calling_nova():
            self._client.servers.evacuate(server_id)

    def migrations(self, server_id: str) -> list[Migration]:
        """Newest first. Those in a cell that is down are missing."""
        return self._migrations(instance_uuid=server_id)

    def migrations_at(self, host: str, since: datetime) -> list[Migration]:
        """Those from or to a host that have changed since a moment."""
        changed = {'changes-since': since.isoformat(timespec='seconds')}
        return self._migrations(host=host, **changed)

    def why_failed(self, server_id: str) -> str | None:
        """Nova's words for the latest failure, unless a move came after it.

        They can name hosts, and can come a moment after the record's end.
        """
        path = f'/servers/{server_id}/os-instance-actions'
        with calling_nova():
            found = self._find(path, server_id)
            for action in found['instanceActions'] if found else ():
                if action['message']:
                    shown = self._get(f'{path}/{action["request_id"]}')
                    return _reason(shown['instanceAction'])
                if action['action'] in _MOVE_ACTIONS:
                    break
        return None

    def groups(self) -> list[Group]:
        """The server groups of all projects."""
        found: list[Group] = []
        with calling_nova():
            # Nova neither links to the next page nor says what a full one is.
            while page := self._get(
                '/os-server-groups', all_projects='1', offset=len(found)
            )['server_groups']:
                found += map(_parse_group, page)
        return found

    def groups_of(self, server_ids: Iterable[str]) -> list[Group]:
        """A request for each server and group, however large the cloud."""
        found: dict[str, Group] = {}
        with calling_nova():
            for server_id in server_ids:
                if any(server_id in each.members for each in found.values()):
                    continue  # a server is in one group at most
                shown = self._show_server(server_id)
                for id in shown[1]['server_groups'] if shown else ():
                    if body := self._find(f'/os-server-groups/{id}', id):
                        found[id] = _parse_group(body['server_group'])
        return list(found.values())

    def guests(self, host: str) -> list[Guest]:
        """Servers in a cell that is down are missing."""
        with calling_nova():
            return [
                Guest(server, item['metadata'])
                for server, item in self._list_servers(host)
            ]

    def guest(self, server_id: str) -> Guest | None:
        with calling_nova():
            found = self._show_server(server_id)
            return Guest(found[0], found[1]['metadata']) if found else None

    def _migrations(self, **query: str) -> list[Migration]:
        with calling_nova():
            items = self._list('/os-migrations', 'migrations', **query)
            return [_parse_migration(item) for item in items]


def _reason(action: Json) -> str:
    failed = [e for e in action['events'] if e['result'] == 'Error']
    for event in failed:
        if event.get('details'):
            return ' '.join(event['details'].split())
    # Nova's policy may withhold the details.
    return f'{failed[0]["event"] if failed else action["action"]} failed'


def _parse_migration(item: Json) -> Migration:
    return Migration(
        id=item['uuid'],
        server_id=item['instance_uuid'],
        kind=Kind(item['migration_type']),
        status=item['status'],
        source=item['source_compute'],
        destination=item['dest_compute'],
        created_at=parse_time(item['created_at']).replace(microsecond=0),
    )


def _parse_group(item: Json) -> Group:
    return Group(
        id=item['id'],
        policy=item['policy'],
        members=frozenset(item['members']),
        max_per_host=int(item['rules'].get('max_server_per_host', 1)),
    )
