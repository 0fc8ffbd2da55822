"""Nodes and their waits, for Ironic and for operators."""

import json
from collections.abc import Callable
from typing import Annotated, Any

import pydantic
import sqlalchemy as sa

from doctor.core import clock
from doctor.core.database import Transaction
from doctor.core.http import inputs
from doctor.core.http.auth import Caller, Keystone
from doctor.core.http.errors import (
    BadRequestError,
    ConflictError,
    NotFoundError,
)
from doctor.core.http.routes import Route
from doctor.core.runtime import Runtime
from doctor.provisioning.baremetal import forms, policy, registry, store, views
from doctor.provisioning.baremetal.states import State
from doctor.provisioning.baremetal.tables import events, nodes, ports, waits
from doctor.provisioning.baremetal.wait import Wait

_NODES = '/v1/provisioning/nodes'
_WAIT = f'{_NODES}/<node_id>/waits/<wait_id>'
_HISTORY_SHOWN = 50

_WITH_SPACES = pydantic.BeforeValidator(
    lambda state: state.replace('_', ' ').replace('-', ' ')
)


class NodeFilter(inputs.Page):
    state: Annotated[State, inputs.ANY_CASE, _WITH_SPACES] | None = None
    waiting: bool | None = None


class NodesApi:
    def __init__(self, runtime: Runtime) -> None:
        self._db = runtime.db
        self._timeout: int = runtime.conf.baremetal.wait_timeout
        self._handlers = registry.load()

    def routes(self, keystone: Keystone) -> list[Route]:
        table: list[tuple[str, str, Callable[..., object]]] = [
            ('GET', _NODES, self.list_nodes),
            ('GET', f'{_NODES}/<node_id>', self.show_node),
            ('PUT', f'{_NODES}/<node_id>', self.describe_node),
            ('PUT', _WAIT, self.start_wait),
            ('GET', _WAIT, self.show_wait),
        ]
        return [Route(*row, keystone.identify) for row in table]

    def list_nodes(self, caller: Caller, query: NodeFilter) -> views.NodeList:
        """List the nodes that Ironic has described, by id."""
        caller.require(policy.READ)
        select = sa.select(nodes).order_by(nodes.c.id).limit(query.limit)
        if query.marker is not None:
            select = select.where(nodes.c.id > _uuid('marker', query.marker))
        if query.state is not None:
            select = select.filter_by(state=query.state)
        if query.waiting is not None:
            waiting = nodes.c.wait_id.is_not(None)
            select = select.where(waiting if query.waiting else ~waiting)
        with self._db.read() as connection:
            rows = connection.execute(select).all()
        return views.NodeList.model_validate({'nodes': rows})

    def show_node(self, caller: Caller, node_id: str) -> views.NodeDetail:
        """Show a node, by id or name, with its ports, waits and events."""
        caller.require(policy.READ)
        with self._db.read() as connection:
            return _detail(connection, _find(connection, node_id))

    def describe_node(
        self, caller: Caller, node_id: str, body: forms.NodeForm
    ) -> views.NodeSummary:
        """Store a node's name and ports, so that its events are known."""
        caller.require(policy.WAIT)
        id = _uuid('the node', node_id)
        return views.NodeSummary.model_validate(
            self._db.write(
                lambda tx: store.describe(tx, id, body, clock.now())
            )
        )

    def start_wait(
        self, caller: Caller, node_id: str, wait_id: str, body: forms.WaitForm
    ) -> views.NodeWait:
        """Make a node wait. A repeat only tells how the wait stands."""
        caller.require(policy.WAIT)
        node_id = _uuid('the node', node_id)
        wait_id = _uuid('the wait', wait_id)
        self._check(body)

        def work(tx: Transaction) -> Wait:
            store.lock(tx, node_id)
            if wait := store.find_wait(tx.connection, wait_id):
                return wait
            now = clock.now()
            node = store.describe(tx, node_id, body, now)
            timeout = body.timeout or self._timeout
            return store.begin(tx, node, wait_id, body, timeout, now)

        wait = self._db.write(work)
        asked = node_id, body.operation, body.handlers, body.vifs
        if (wait.node_id, wait.operation, wait.handlers, wait.vifs) != asked:
            raise ConflictError(f'wait {wait_id} is for something else')
        return views.NodeWait.model_validate(wait)

    def show_wait(
        self, caller: Caller, node_id: str, wait_id: str
    ) -> views.NodeWait:
        """Show whether a wait is over, and why."""
        caller.require(policy.READ)
        with self._db.read() as connection:
            wait = store.find_wait(connection, _uuid('the wait', wait_id))
        if wait is None or wait.node_id != _uuid('the node', node_id):
            raise NotFoundError(f'node {node_id} has no wait {wait_id}')
        return views.NodeWait.model_validate(wait)

    def _check(self, form: forms.WaitForm) -> None:
        """No ports would be all ACTIVE, and the node would not wait at all."""
        for name in form.handlers:
            if name not in self._handlers:
                known = ', '.join(sorted(self._handlers))
                raise BadRequestError(
                    f'waiting_for: {name!r} is not one of {known}'
                )
            network = self._handlers[name].network
            if network and network not in form.vifs.values():
                raise BadRequestError(
                    f'ports: {name} needs a VIF on the {network} network'
                )


def _uuid(what: str, text: str) -> str:
    if id := forms.uuid_or_none(text):
        return id
    raise BadRequestError(f'{what} needs a UUID, not {text[:100]!r}')


def _find(connection: sa.Connection, id_or_name: str) -> store.Node:
    if id := forms.uuid_or_none(id_or_name):
        which = nodes.c.id == id
    else:
        which = sa.func.lower(nodes.c.name) == sa.func.lower(id_or_name)
    # A node that is enrolled again has its old name and a new id.
    query = sa.select(nodes).order_by(nodes.c.described_at.desc())
    found = connection.execute(query.where(which)).all()
    if not found:
        raise NotFoundError(f'Ironic has described no node {id_or_name!r}')
    return next((node for node in found if node.name == id_or_name), found[0])


def _detail(connection: sa.Connection, node: store.Node) -> views.NodeDetail:
    def rows(table: sa.Table) -> sa.Select[Any]:
        return sa.select(table).filter_by(node_id=node.id)

    def latest(table: sa.Table, order: str) -> list[sa.Row[Any]]:
        query = rows(table).order_by(table.c[order].desc())
        return list(connection.execute(query.limit(_HISTORY_SHOWN)))[::-1]

    return views.NodeDetail.model_validate(
        dict(
            node._asdict(),
            ports=connection.execute(rows(ports).order_by(ports.c.id)).all(),
            waits=latest(waits, 'started_at'),
            events=[
                dict(row._asdict(), event=json.loads(row.body))
                for row in latest(events, 'id')
            ],
        )
    )
