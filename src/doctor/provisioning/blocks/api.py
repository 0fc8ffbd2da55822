"""The ledger's routes."""

import contextlib
from collections.abc import Iterator

import pydantic
import sqlalchemy as sa

from doctor.core import clock
from doctor.core.http import errors, paging
from doctor.core.http.auth import Caller, Keystone
from doctor.core.http.routes import Route
from doctor.core.rpc import NoAnswerError
from doctor.core.runtime import Runtime
from doctor.provisioning.blocks import agents, forms, ledger, policy, tables
from doctor.provisioning.blocks.entry import OPEN, Act, Key
from doctor.provisioning.blocks.intake import Intake
from doctor.provisioning.blocks.tables import blocks, objects
from doctor.provisioning.blocks.views import AgentView, BlockView, ObjectView

_ROOT = '/v1/provisioning'


class Results(pydantic.BaseModel):
    results: list[forms.Result]


class Objects(pydantic.BaseModel):
    objects: list[ObjectView]


class Blocks(pydantic.BaseModel):
    blocks: list[BlockView]


class Agents(pydantic.BaseModel):
    agents: list[AgentView]


class BlockAdditions(pydantic.BaseModel):
    blocks: list[forms.Addition]


class BlockReports(pydantic.BaseModel):
    blocks: list[forms.Report]


class BlocksApi:
    def __init__(self, runtime: Runtime) -> None:
        self._db = runtime.db
        self._intake = Intake(runtime)

    def routes(self, keystone: Keystone) -> list[Route]:
        who = keystone.identify
        return [
            Route('GET', f'{_ROOT}/objects', self.list_objects, who),
            Route('DELETE', f'{_ROOT}/objects', self.delete_object, who, 204),
            Route('GET', f'{_ROOT}/blocks', self.list_blocks, who),
            *(
                Route(
                    'POST',
                    f'{_ROOT}/blocks/{view.__name__}',
                    view,
                    who,
                    documented_body=body,
                )
                for view, body in [
                    (self.add, BlockAdditions),
                    (self.complete, BlockReports),
                    (self.fail, BlockReports),
                    (self.remove, BlockReports),
                ]
            ),
            Route('GET', f'{_ROOT}/agents', self.list_agents, who),
            Route('DELETE', f'{_ROOT}/agents', self.forget_agent, who, 204),
        ]

    def add(self, caller: Caller, body: forms.Batch) -> Results:
        """Add blocks, all at one moment."""
        caller.require(policy.MANAGE)
        return self._take(caller, 'add', body)

    def complete(self, caller: Caller, body: forms.Batch) -> Results:
        """Report that entities are done."""
        caller.require(policy.REPORT)
        return self._take(caller, 'complete', body)

    def fail(self, caller: Caller, body: forms.Batch) -> Results:
        """Report that entities have failed. Their blocks stay."""
        caller.require(policy.REPORT)
        return self._take(caller, 'fail', body)

    def remove(self, caller: Caller, body: forms.Batch) -> Results:
        """Remove blocks that are no longer needed."""
        caller.require(policy.MANAGE)
        return self._take(caller, 'remove', body)

    def list_objects(
        self, caller: Caller, query: forms.ObjectQuery
    ) -> Objects:
        """List objects, each with its blocks and whether it is blocked."""
        caller.require(policy.READ)
        filters = query.model_dump(
            exclude={'limit', 'marker'}, exclude_none=True
        )
        chosen = (
            sa.select(objects.c.object_type, objects.c.object_id)
            .filter_by(**filters)
            .where(objects.c.object_key > (query.marker or ''))
            .order_by(objects.c.object_key)
            .limit(query.limit)
        )
        if query.object_type and query.object_id:
            with _reaching_neutron():
                self._intake.refresh(Key(query.object_type, query.object_id))
        with self._db.read() as connection:
            keys = [Key(*row) for row in connection.execute(chosen)]
            entries = ledger.load(connection, keys)
        found = (entries[key] for key in keys if entries[key].status)
        return Objects(objects=list(map(ObjectView.of, found)))

    def delete_object(self, caller: Caller, query: forms.ObjectName) -> None:
        """Take an object out of the ledger, without completing it."""
        caller.require(policy.MANAGE)

        def delete(entries: ledger.Entries) -> None:
            entry = entries[query.key]
            if entry.status is None:
                raise errors.NotFoundError(f'there is no {query.key}')
            if entry.is_held:
                raise errors.ConflictError(
                    'Neutron holds this port; remove its blocks to release it'
                )
            entry.delete(Act(clock.now(), caller.name, 'it was deleted'))

        self._intake.ledger.change([query.key], delete)

    def list_blocks(self, caller: Caller, query: forms.BlockQuery) -> Blocks:
        """List what objects are waiting for, the longest wait first."""
        caller.require(policy.READ)
        every = sa.select(
            blocks,
            objects.c.object_type,
            objects.c.object_id,
            objects.c.project_id,
        ).join(objects, objects.c.object_key == blocks.c.object_key)
        with self._db.read() as connection:
            # Filtered afterwards, as the marker may have ended meanwhile.
            ordered = paging.in_order(
                connection,
                every,
                [paging.SortKey(blocks.c.since, descending=False)],
                blocks.c.id,
                query.marker,
            )
            rows = connection.execute(
                ordered.where(*_conditions(query)).limit(query.limit)
            )
            return Blocks(blocks=[BlockView(**row._asdict()) for row in rows])

    def list_agents(self, caller: Caller) -> Agents:
        """List the DHCP and L2 agents that report to Doctor."""
        caller.require(policy.READ)
        query = sa.select(tables.agents).order_by('host', 'entity')
        with self._db.read() as connection:
            rows = connection.execute(query)
            return Agents(agents=[AgentView(**row._asdict()) for row in rows])

    def forget_agent(self, caller: Caller, query: forms.AgentName) -> None:
        """Forget an agent, so that no port waits for it any longer."""
        caller.require(policy.MANAGE)
        if not self._db.write(lambda tx: agents.forget(tx, query)):
            problem = f'{query.host} has no {query.entity} agent'
            raise errors.NotFoundError(problem)

    def _take(
        self, caller: Caller, action: forms.Action, body: forms.Batch
    ) -> Results:
        with _reaching_neutron():
            results = self._intake.take(
                action, body.blocks, caller.name, caller.project_id
            )
        problems = [result.detail for result in results]
        if results and all(problems):
            raise errors.BadRequestError(str(problems[0]))
        return Results(results=results)


def _conditions(query: forms.BlockQuery) -> Iterator[sa.ColumnElement[bool]]:
    for column, value in [
        (objects.c.object_type, query.object_type),
        (objects.c.object_id, query.object_id),
        (blocks.c.state, query.state),
    ]:
        if value:
            yield column == value
    if query.entity:
        yield sa.func.lower(blocks.c.entity) == sa.func.lower(query.entity)
    if not (query.all or query.state):
        yield blocks.c.state.in_(OPEN)


@contextlib.contextmanager
def _reaching_neutron() -> Iterator[None]:
    try:
        yield
    except NoAnswerError as error:
        raise errors.UnavailableError(
            f'{error}; try again', {'Retry-After': '1'}
        ) from None
