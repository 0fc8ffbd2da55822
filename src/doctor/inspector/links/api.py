"""A port's data plane: for its owner to read, and for operators to set."""

import contextlib
import logging
import uuid
from collections.abc import Iterator
from typing import Annotated

from doctor.core import clock
from doctor.core.database import Transaction
from doctor.core.http import inputs
from doctor.core.http.auth import Caller, Keystone
from doctor.core.http.errors import (
    ConflictError,
    NotFoundError,
    UnavailableError,
)
from doctor.core.http.routes import Route
from doctor.core.runtime import Runtime
from doctor.drivers.errors import CloudError
from doctor.drivers.neutron import Neutron
from doctor.inspector.links import policy, queries, store, tables, views
from doctor.inspector.links.mark_plan import Mark, State
from doctor.inspector.outside import Access, Slots
from doctor.inventory.ports import DataPlaneStatus, Port

LOG = logging.getLogger(__name__)


class DataPlaneSetting(inputs.Input):
    data_plane: Annotated[views.DataPlane, inputs.ANY_CASE]
    reason: inputs.Prose | None = None


class PortsApi:
    def __init__(self, runtime: Runtime, slots: Slots) -> None:
        conf = runtime.conf
        self._db = runtime.db
        self._access = Access(
            conf, slots, 'Neutron', lambda session: Neutron(session, conf)
        )

    def routes(self, keystone: Keystone) -> list[Route]:
        path, identify = '/v1/ports/<port_id>', keystone.identify
        return [
            Route('GET', path, self.show_port, identify),
            Route('PUT', f'{path}/data-plane', self.set_port, identify),
        ]

    def show_port(self, caller: Caller, port_id: str) -> views.PortDetail:
        """Show a port's data plane status, and the faults that cut it off."""
        return self._detail(caller, self._find(caller, port_id))

    def set_port(
        self, caller: Caller, port_id: str, body: DataPlaneSetting
    ) -> views.PortDetail:
        """Set a port's data plane status. Doctor will not undo it."""
        port = self._find(caller, port_id)
        caller.require(policy.SET, port.project_id)
        with self._asking(caller) as neutron:
            if not neutron.has_data_plane_status():
                raise ConflictError(
                    'Neutron lacks the extension data-plane-status'
                )
            port = self._set(neutron, caller, port, body)
        return self._detail(caller, port)

    def _set(
        self,
        neutron: Neutron,
        caller: Caller,
        port: Port,
        body: DataPlaneSetting,
    ) -> Port:
        id, now = str(uuid.uuid4()), clock.now()
        down = body.data_plane == 'down'
        why = body.reason or 'no reason given'
        said = f'{caller.name} sets it {body.data_plane}: {why}'
        mark = Mark(port.id, State.LEFT, said, now, port.revision)
        entry = {
            'id': id,
            'port_id': port.id,
            'at': now,
            'operator': caller.name,
            'data_plane': body.data_plane,
            'reason': why,
            'result': 'asked',
        }

        def intend(tx: Transaction) -> Mark | None:
            before = queries.marks(tx.connection, [port.id]).get(port.id)
            tx.insert(tables.settings, [entry])
            # Until an `up` has landed, Doctor must still undo its own DOWN.
            if down:
                store.put_mark(tx, mark)
            return before

        def conclude(tx: Transaction, problem: str = '') -> None:
            result = {'result': problem or 'done'}
            tx.execute(tables.settings.update().filter_by(id=id), result)
            if problem:
                store.swap_mark(tx, mark, before)
                return
            store.put_mark(tx, mark)
            covers = queries.open_covers(tx.connection, [port.id])
            for cover in covers[port.id]:
                detail = f'port {port.id}: {said}'
                store.note(tx, cover.fault_id, 'ports_left', detail)

        before = self._db.write(intend)
        LOG.info('Port %s: %r', port.id, said)
        try:
            status: DataPlaneStatus = 'DOWN' if down else 'ACTIVE'
            written = neutron.set_data_plane_status(port.id, status)
        except CloudError as error:
            problem = str(error)
            self._db.write(lambda tx: conclude(tx, problem))
            raise
        self._db.write(conclude)
        return written

    def _find(self, caller: Caller, port_id: str) -> Port:
        """Another project's port is as good as none."""
        port = None
        with contextlib.suppress(ValueError):
            id = str(uuid.UUID(port_id.strip()))
            with self._asking(caller) as neutron:
                port = neutron.ports_by_id([id]).get(id)
        # Policy would take an empty owner for the caller's own project.
        if port is None or not caller.may(policy.READ, port.project_id or '-'):
            raise NotFoundError(f'there is no port {port_id}')
        return port

    def _detail(self, caller: Caller, port: Port) -> views.PortDetail:
        with self._db.read() as connection:
            covers = queries.open_covers(connection, [port.id])[port.id]
            mark = queries.marks(connection, [port.id]).get(port.id)
            settings = queries.settings(connection, port.id)
        detail = views.PortDetail(
            id=port.id,
            name=port.name,
            project_id=port.project_id,
            network_id=port.network_id,
            device_id=port.device_id,
            status=port.status,
            data_plane_status=port.data_plane_status,
            faults=[
                views.PortFault(
                    fault_id=c.told_as, level=c.level, told_at=c.told_at
                )
                for c in covers
            ],
        )
        if caller.may(policy.READ_DETAILS, port.project_id):
            detail.host, detail.settings = port.host or None, settings
            if mark:
                detail.mark, detail.reason = mark.state, mark.reason
        return detail

    @contextlib.contextmanager
    def _asking(self, caller: Caller) -> Iterator[Neutron]:
        with self._access.client() as neutron:
            try:
                yield neutron
            except CloudError as error:
                LOG.warning('A call about a port failed: %s', error)
                if caller.may(policy.READ_DETAILS):
                    raise
                # The cause may name the cloud's own addresses.
                problem = 'Neutron cannot be asked now'
                raise UnavailableError(problem) from error
