"""What a fault's owners have heard, and what is news to them. No I/O."""

import enum
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from doctor.inspector.faults.fault import Fault, State
from doctor.inventory.model import Server
from doctor.messages import NamedServer, Outcome

_RUNNING = ('active', 'resized')


class Said(enum.StrEnum):
    SUSPECTED = 'suspected'  # of [id, name, project id, the map's time], ...
    OPENED = 'opened'  # to the administrators
    FAILED = 'failed'  # of servers, as for SUSPECTED
    LISTED = 'listed'  # each project has had the list of all those so far
    CONFIRMED = 'confirmed'
    RELEASED = 'released'  # of [id, outcome], ...: it is over for these


class Telling(NamedTuple):
    at: datetime
    said: Said
    servers: list[Any]


class Told(NamedTuple):
    server: NamedServer
    at: datetime
    seen_at: datetime  # when Nova had it on the host
    released_at: datetime | None = None


@dataclass
class Heard:
    servers: dict[str, Told] = field(default_factory=dict)
    suspects: dict[str, Told] = field(default_factory=dict)
    suspected: bool = False  # at all, if only to the administrators
    opened: bool = False
    unlisted: set[str] = field(default_factory=set)
    unconfirmed: set[str] = field(default_factory=set)
    confirmed: bool = False
    count: int = 0  # of tellings

    @classmethod
    def from_log(cls, log: Iterable[Telling]) -> 'Heard':
        heard = cls()
        for telling in log:
            heard.add(telling)
        return heard

    def add(self, telling: Telling) -> None:
        self.count += 1
        match telling.said:
            case Said.SUSPECTED:
                self.suspects |= _entries(telling)
                self.suspected = True
            case Said.OPENED:
                self.opened = True
            case Said.FAILED:
                for id, told in _entries(telling).items():
                    self.servers[id] = told
                    self.suspects.pop(id, None)
                    self.unlisted.add(id)
                    self.unconfirmed.add(id)
            case Said.LISTED:
                self.unlisted.clear()
            case Said.CONFIRMED:
                self.unconfirmed.clear()
                self.confirmed = True
            case Said.RELEASED:
                for id, outcome in telling.servers:
                    told = self.suspects.get(id) or self.servers[id]
                    self.suspects.pop(id, None)
                    self.servers[id] = told._replace(
                        server=told.server.model_copy(
                            update={'outcome': outcome}
                        ),
                        released_at=telling.at,
                    )
                    self.unlisted.discard(id)
                    self.unconfirmed.discard(id)

    @property
    def down(self) -> dict[str, Told]:
        """The servers that their owners still take for failed or suspect."""
        failed = {id: t for id, t in self.servers.items() if not t.released_at}
        return self.suspects | failed

    def untold(self, fault: Fault, servers: Iterable[Server]) -> list[Server]:
        """One that has run again can fail again, by a later report."""
        return [
            server
            for server in servers
            if (told := self.servers.get(server.id)) is None
            or (told.released_at and told.released_at < fault.last_down_at)
        ]

    def of_projects_done_with(
        self, released: Collection[str]
    ) -> list[NamedServer]:
        """All servers of the projects whose last one is among `released`."""
        projects = {self.servers[id].server.project_id for id in released}
        projects -= {told.server.project_id for told in self.down.values()}
        everyone = (told.server for told in self.servers.values())
        return [s for s in everyone if s.project_id in projects]


def telling(at: datetime, said: Said, servers: Iterable[Server]) -> Telling:
    entries = [
        [s.id, s.name, s.project_id, s.updated_at.isoformat()] for s in servers
    ]
    return Telling(at, said, entries)


def _entries(telling: Telling) -> dict[str, Told]:
    return {
        id: Told(
            NamedServer(id=id, name=name, project_id=project_id),
            telling.at,
            datetime.fromisoformat(seen),
        )
        for id, name, project_id, seen in telling.servers
    }


def is_confirmed(fault: Fault) -> bool:
    """A doubted proof counts once Doctor itself has acted on it."""
    return fault.state is State.FENCED and (
        fault.surveyed or not fault.doubted
    )


def escape(
    fault: Fault, told: Told, server: Server | None, deleted: bool
) -> Outcome | None:
    """How a server has got away from its host, if the map says it has."""
    if deleted:
        return 'deleted'
    # Another replica may have told of it, from a map that is ahead of ours.
    if server is None or server.updated_at < told.seen_at:
        return None
    elsewhere = server.host not in (None, fault.host)
    runs = server.state in _RUNNING and not server.task
    return 'moved' if elsewhere and runs else None


def has_restarted(fault: Fault, started: Server) -> bool:
    """Whether a guest's start on the fault's own host ends its failure."""
    return (
        fault.state is not State.FENCED
        and started.updated_at > fault.last_down_at
    )
