"""Which servers are on which host, from news that comes late or twice.

Every entry carries the time at which Nova's clock saw it so, and only newer
news replaces it. Doctor's own clock plays no part in the order.
"""

import collections
import contextlib
import sys
import threading
from collections.abc import Iterable, Iterator

from doctor.inventory.model import Flavor, Server

_REMEMBERED_DELETIONS = 50_000


class ServerMap:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._servers: dict[str, Server] = {}
        self._by_host: dict[str | None, set[str]] = collections.defaultdict(
            set
        )
        self._flavors: dict[Flavor, Flavor] = {}
        self._deleted: collections.OrderedDict[str, None] = (
            collections.OrderedDict()
        )
        self._unsaved: set[str] = set()
        self._heard_during_snapshot: set[str] | None = None

    def restore(self, stored: Iterable[Server]) -> None:
        with self._lock:
            for server in stored:
                self._put(server)
            self._unsaved.clear()

    def __len__(self) -> int:
        return len(self._servers)

    def on_host(self, host: str) -> list[Server]:
        with self._lock:
            return [self._servers[id] for id in self._by_host.get(host, ())]

    def get(self, server_id: str) -> Server | None:
        return self._servers.get(server_id)

    def was_deleted(self, server_id: str) -> bool:
        return server_id in self._deleted

    def update(self, server: Server) -> bool:
        """Take news of a server, and tell whether it was the latest."""
        with self._lock:
            known = self._servers.get(server.id)
            if known and server.updated_at < known.updated_at:
                return False
            self._put(server)
            if self._heard_during_snapshot is not None:
                self._heard_during_snapshot.add(server.id)
            return server.id not in self._deleted

    def delete(self, server_id: str) -> None:
        with self._lock:
            # Remembered, so that a late update does not bring it back.
            self._deleted[server_id] = None
            if len(self._deleted) > _REMEMBERED_DELETIONS:
                self._deleted.popitem(last=False)
            if known := self._servers.pop(server_id, None):
                self._by_host[known.host].discard(server_id)
                self._unsaved.add(server_id)

    def correct(self, snapshot: Iterable[Server]) -> set[str]:
        """Take Nova's own list, which is read while notifications go on.

        Returns the servers that it lacks. They are kept, because Nova leaves
        out the servers of a cell that does not answer.
        """
        with self._snapshot() as (unlisted, heard):
            for server in snapshot:
                unlisted.discard(server.id)
                with self._lock:
                    self._correct_one(server, server.id in heard)
        return unlisted

    @contextlib.contextmanager
    def saving(self) -> Iterator[dict[str, Server | None]]:
        """The changes since the last block that succeeded; None is gone."""
        with self._lock:
            changes = {id: self._servers.get(id) for id in self._unsaved}
            self._unsaved = set()
        try:
            yield changes
        except Exception:
            with self._lock:
                self._unsaved.update(changes)
            raise

    @contextlib.contextmanager
    def _snapshot(self) -> Iterator[tuple[set[str], set[str]]]:
        heard: set[str] = set()
        with self._lock:
            self._heard_during_snapshot = heard
            known = set(self._servers)
        try:
            yield known, heard
        finally:
            self._heard_during_snapshot = None

    def _correct_one(self, listed: Server, heard_meanwhile: bool) -> None:
        known = self._servers.get(listed.id)
        if known is None or listed.updated_at > known.updated_at:
            self._put(listed)
        elif not heard_meanwhile:
            # The list was read after all that is known, so it is right even
            # though its whole seconds look older.
            self._put(listed._replace(updated_at=known.updated_at))

    def _put(self, server: Server) -> None:
        known = self._servers.get(server.id)
        if server == known or server.id in self._deleted:
            return
        if known:
            self._by_host[known.host].discard(server.id)
        # Most of a server's fields are the same as many others'.
        server = server._replace(
            id=known.id if known else server.id,
            project_id=sys.intern(server.project_id),
            user_id=sys.intern(server.user_id),
            host=server.host and sys.intern(server.host),
            state=sys.intern(server.state),
            flavor=self._flavors.setdefault(server.flavor, server.flavor),
        )
        self._servers[server.id] = server
        self._by_host[server.host].add(server.id)
        self._unsaved.add(server.id)
