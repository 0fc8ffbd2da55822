"""Nova's host aggregates, and the traits of providers."""

import contextlib
import threading
import uuid
from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic import TypeAdapter

from doctor.simulator.actions import ConflictError
from doctor.simulator.cloud import Cloud


@dataclass(frozen=True)
class Aggregate:
    id: int
    uuid: str
    name: str
    hosts: tuple[str, ...] = ()


@dataclass
class _State:
    last_id: int = 0
    aggregates: dict[int, Aggregate] = field(default_factory=dict)
    traits: dict[str, list[str]] = field(default_factory=dict)  # by host


class Aggregates:
    """Safe to share between threads. An unknown host or id is a KeyError."""

    def __init__(self, cloud: Cloud, path: Path | None) -> None:
        self._cloud = cloud
        self._path = path
        self._lock = threading.RLock()
        self._state = _State()
        if path and path.exists():
            self._state = TypeAdapter(_State).validate_json(path.read_bytes())

    def all(self) -> list[Aggregate]:
        with self._lock:
            return list(self._state.aggregates.values())

    def create(self, name: str) -> Aggregate:
        with self._lock:
            if any(aggregate.name == name for aggregate in self.all()):
                raise ConflictError(f'Aggregate {name} already exists.')
            self._state.last_id += 1
            id = self._state.last_id
            return self._store(Aggregate(id, str(uuid.uuid4()), name))

    def delete(self, id: int) -> None:
        with self._lock:
            del self._state.aggregates[id]
            self._save()

    def add_host(self, id: int, host: str) -> Aggregate:
        with self._lock:
            old = self._state.aggregates[id]
            if host in old.hosts:
                raise ConflictError(f'Aggregate {id} already has host {host}.')
            self._mirror(host, old.uuid, member=True)
            return self._store(replace(old, hosts=(*old.hosts, host)))

    def remove_host(self, id: int, host: str) -> Aggregate:
        with self._lock:
            old = self._state.aggregates[id]
            if host not in old.hosts:
                raise KeyError(host)
            self._mirror(host, old.uuid, member=False)
            hosts = tuple(each for each in old.hosts if each != host)
            return self._store(replace(old, hosts=hosts))

    def traits(self, host: str) -> list[str]:
        return self._state.traits.get(host, [])

    def set_traits(
        self, host: str, traits: list[str], generation: int
    ) -> None:
        """They share the provider's generation with its aggregates."""
        with self._lock:
            ids = self._cloud.service(host).provider.aggregates
            self._cloud.set_aggregates(host, ids, generation)
            self._state.traits[host] = traits
            self._save()

    def _mirror(self, host: str, id: str, member: bool) -> None:
        while True:
            provider = self._cloud.service(host).provider
            if (id in provider.aggregates) == member:
                return
            ids = sorted(set(provider.aggregates) ^ {id})
            with contextlib.suppress(ConflictError):
                self._cloud.set_aggregates(host, ids, provider.generation)

    def _store(self, aggregate: Aggregate) -> Aggregate:
        self._state.aggregates[aggregate.id] = aggregate
        self._save()
        return aggregate

    def _save(self) -> None:
        if self._path:
            draft = self._path.with_suffix('.new')
            draft.write_bytes(TypeAdapter(_State).dump_json(self._state))
            draft.replace(self._path)
