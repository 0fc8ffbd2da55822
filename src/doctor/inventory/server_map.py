"""Which servers are on which host, from news that comes late or twice.

Every entry carries the time at which Nova's clock saw it so, and only newer
news replaces it. Doctor's own clock plays no part in the order.
"""

import collections
import contextlib
import itertools
import threading
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta

from doctor.inventory.model import Server
from doctor.inventory.packed import Deletions, Index, PackedRecords

_EPOCH = datetime.fromtimestamp(0, UTC)
_TICK = timedelta(microseconds=1)


class ServerMap:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._servers = PackedRecords()
        self._by_host = Index()
        self._deleted = Deletions()
        self._unsaved: collections.OrderedDict[str, None] = (
            collections.OrderedDict()
        )
        self._heard_during_snapshot: set[str] | None = None

    def restore(self, stored: Iterable[Server]) -> None:
        with self._lock:
            for server in stored:
                self._put(server, self._get(server.id))
                self._unsaved.clear()

    def __len__(self) -> int:
        return len(self._servers)

    def on_host(self, host: str) -> list[Server]:
        with self._lock:
            return list(filter(None, map(self._get, self._by_host[host])))

    def get(self, server_id: str) -> Server | None:
        with self._lock:
            return self._get(server_id)

    def kept_id(self, server_id: str) -> str:
        """An equal string, which costs no memory if the server is known."""
        with self._lock:
            known = self._get(server_id)
            return (
                self._by_host.kept(known.host, known.id)
                if known
                else server_id
            )

    def was_deleted(self, server_id: str) -> bool:
        return server_id in self._deleted

    def update(self, server: Server) -> bool:
        """Take news of a server, and tell whether it was the latest."""
        with self._lock:
            known = self._get(server.id)
            if known and server.updated_at < known.updated_at:
                return False
            self._put(server, known)
            if self._heard_during_snapshot is not None:
                self._heard_during_snapshot.add(server.id)
            return server.id not in self._deleted

    def delete(self, server_id: str) -> None:
        with self._lock:
            self._deleted.add(server_id)
            if known := self._get(server_id):
                self._servers.remove(server_id)
                self._by_host.remove(known.host, server_id)
                self._unsaved[server_id] = None

    def correct(self, snapshot: Iterable[Server]) -> set[str]:
        """Take Nova's own list, which is read while notifications go on.

        Returns the servers that it lacks. They are kept, because Nova leaves
        out the servers of a cell that does not answer.
        """
        with self._snapshot() as heard:
            for server in snapshot:
                with self._lock:
                    self._servers.mark_listed(server.id)
                    self._correct_one(server, server.id in heard)
        with self._lock:
            return self._servers.unlisted()

    @contextlib.contextmanager
    def saving(self, limit: int) -> Iterator[dict[str, Server | None]]:
        """The oldest changes that no block has yet saved; None is gone."""
        with self._lock:
            oldest = itertools.islice(self._unsaved, limit)
            changes = {id: self._get(id) for id in oldest}
            for id in changes:
                del self._unsaved[id]
            if not self._unsaved:
                self._unsaved.clear()  # gives back the room of a backlog
        try:
            yield changes
        except Exception:
            with self._lock:
                self._unsaved.update(dict.fromkeys(changes))
            raise

    @contextlib.contextmanager
    def _snapshot(self) -> Iterator[set[str]]:
        heard: set[str] = set()
        with self._lock:
            self._heard_during_snapshot = heard
            self._servers.begin_snapshot()
        try:
            yield heard
        finally:
            self._heard_during_snapshot = None

    def _correct_one(self, listed: Server, heard_meanwhile: bool) -> None:
        known = self._get(listed.id)
        if known is None or listed.updated_at > known.updated_at:
            self._put(listed, known)
        elif not heard_meanwhile:
            # The list was read after all that is known, so it is right even
            # though its whole seconds look older.
            self._put(listed._replace(updated_at=known.updated_at), known)

    def _get(self, id: str) -> Server | None:
        if (record := self._servers.get(id)) is None:
            return None
        (project, user, state, task, flavor), (name, host, ticks) = record
        at = _EPOCH + ticks * _TICK
        return Server(id, name, project, user, host, state, task, flavor, at)

    def _put(self, server: Server, known: Server | None) -> None:
        if server == known or server.id in self._deleted:
            return
        id, name, project, user, host, state, task, flavor, at = server
        self._servers.put(
            id,
            common=(project, user, state, task, flavor),
            own=(name, host, (at - _EPOCH) // _TICK),
        )
        if known is None:
            self._by_host.add(host, id)
        elif known.host != host:
            self._by_host.add(host, self._by_host.kept(known.host, id))
            self._by_host.remove(known.host, id)
        self._unsaved[id] = None
