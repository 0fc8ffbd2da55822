"""Changing hosts' domains: in Placement first, and then in the stored copy."""

from collections.abc import Set
from http import HTTPStatus
from typing import NamedTuple

from doctor.core.database import Database
from doctor.core.http.errors import (
    BadRequestError,
    ConflictError,
    NotFoundError,
)
from doctor.drivers.errors import RefusedError
from doctor.drivers.placement import Aggregates, Placement
from doctor.inspector.domains import editing, providers, rules, store
from doctor.inventory import domains
from doctor.inventory.domains import Domain
from doctor.inventory.model import Host


class Node(NamedTuple):
    host: str
    provider_id: str


class Membership:
    def __init__(
        self, db: Database, placement: Placement, attempts: int
    ) -> None:
        self._db = db
        self._placement = placement
        self._attempts = attempts

    def node_of(self, host: Host) -> Node:
        names = providers.hypervisor_names(host)
        for name in names:
            if provider_id := self._placement.find_provider(name):
                return Node(host.name, provider_id)
        raise NotFoundError(
            f'host {host.name} has no provider in Placement: none is called '
            f'{" or ".join(names)}'
        )

    def require_unshared(self, node: Node) -> Node:
        if self._placement.is_sharing(node.provider_id):
            raise BadRequestError(
                f'the provider of {node.host} has the trait '
                'MISC_SHARES_VIA_AGGREGATE; in a domain it would offer its '
                "inventory to the domain's other hosts"
            )
        return node

    def read(self, node: Node) -> Aggregates:
        return self._placement.get_aggregates(node.provider_id)

    def add(self, node: Node, domain: Domain) -> None:
        self._edit(node, add={domain.id})
        self._undo_if_deleted(node, {domain.id})

    def remove(self, node: Node, domain: Domain) -> None:
        self._edit(node, remove={domain.id})

    def replace(
        self, node: Node, wanted: Set[str], generation: int
    ) -> Aggregates:
        """Never retried: the caller chose `wanted` from what it had read."""
        with self._db.read() as connection:
            seen = store.revision(connection, node.host)
            known = domains.listed(connection)
        current, written = self.read(node), None
        if current.generation == generation:
            ids = rules.with_domains(current.ids, wanted, known)
            if ids - current.ids:
                self.require_unshared(node)
            written = editing.try_replace(
                self._placement, node.provider_id, current, ids
            )
        if written is None:
            raise ConflictError(
                f'resource_provider_generation {generation} is stale; read '
                f'the domains of {node.host} again'
            )
        self._save(node, written, seen)
        self._undo_if_deleted(node, written.ids - current.ids)
        return written

    def take_off(self, provider_id: str, domain: Domain) -> None:
        """Of any provider, be it a host's or not."""
        try:
            editing.edit(
                self._placement,
                provider_id,
                self._attempts,
                remove={domain.id},
            )
        except RefusedError as error:
            if error.status != HTTPStatus.NOT_FOUND:  # deleted meanwhile
                raise

    def _edit(self, node: Node, **change: Set[str]) -> None:
        with self._db.read() as connection:
            seen = store.revision(connection, node.host)
        written = editing.edit(
            self._placement, node.provider_id, self._attempts, **change
        )
        self._save(node, written, seen)

    def _save(self, node: Node, found: Aggregates, seen: int) -> None:
        self._db.write(lambda tx: store.save_host(tx, *node, found, seen))

    def _undo_if_deleted(self, node: Node, added: Set[str]) -> None:
        with self._db.read() as connection:
            gone = {id for id in added if not domains.by_id(connection, id)}
        if gone:
            self._edit(node, remove=gone)
            raise ConflictError(
                f'the domain was deleted while {node.host} was being added'
            )
