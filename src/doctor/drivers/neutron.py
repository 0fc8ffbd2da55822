"""Neutron: ports, their bindings and their data plane status."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any, Literal

from keystoneauth1.session import Session
from neutronclient.common import exceptions
from neutronclient.v2_0 import client
from oslo_config import cfg

from doctor.drivers.errors import RefusedError
from doctor.drivers.session import calling, endpoint_arguments, http_failure

DataPlaneStatus = Literal['ACTIVE', 'DOWN']

# Keeps a request's line under the 8 KiB that web servers take.
_IDS_PER_REQUEST = 100


@dataclass(frozen=True)
class Port:
    id: str
    project_id: str
    network_id: str
    device_id: str  # the server, if device_owner starts with 'compute:'
    device_owner: str
    data_plane_status: DataPlaneStatus | None
    name: str
    status: str  # ACTIVE, BUILD, DOWN or ERROR
    admin_state_up: bool
    mac_address: str
    host: str  # empty until a binding is asked for
    vif_type: str  # 'unbound', 'binding_failed', or how it is plugged
    vnic_type: str


class Neutron:
    """Safe to share between threads. No call is ever sent twice."""

    def __init__(self, session: Session, conf: cfg.ConfigOpts) -> None:
        self._session = session
        self._client = client.Client(
            session=session, **endpoint_arguments(conf, 'neutron')
        )

    def has_data_plane_status(self) -> bool:
        """Tell whether the extension is on. Under OVN it never is."""
        with _calling_neutron():
            try:
                self._client.show_extension('data-plane-status')
            except exceptions.NotFound:
                return False
        return True

    def list_ports(self, host: str) -> list[Port]:
        ports = self._ports({'binding:host_id': host})
        # The filter also matches the idle binding of a live migration.
        return [port for port in ports if port.host == host]

    def ports_with_status(self, *statuses: str) -> list[Port]:
        return self._ports({'status': list(statuses)}) if statuses else []

    def ports_by_id(self, ids: Iterable[str]) -> dict[str, Port]:
        """Those that are proved not to exist are left out."""
        wanted = sorted(set(ids))
        found = {
            port.id: port
            for i in range(0, len(wanted), _IDS_PER_REQUEST)
            for port in self._ports({'id': wanted[i : i + _IDS_PER_REQUEST]})
        }
        # Neutron drops from a list what its policy does not show, which just
        # after its start can be everything.
        for id in wanted:
            if id not in found and (port := self._port(id)):
                found[id] = port
        return found

    def set_data_plane_status(
        self, port_id: str, status: DataPlaneStatus
    ) -> Port:
        """Label a port. Neutron never clears the label, and nor can we."""
        with _calling_neutron():
            reply = self._client.update_port(
                port_id, {'port': {'data_plane_status': status}}
            )
            return _parse_port(reply['port'])

    def _port(self, id: str) -> Port | None:
        with _calling_neutron():
            with suppress(exceptions.NotFound):
                return _parse_port(self._client.show_port(id)['port'])
            auth: Any = self._session.auth
            roles = auth.get_access(self._session).role_names
        if 'admin' not in map(str.lower, roles):
            problem = f"Doctor's account is no admin, so {id} may be hidden"
            raise RefusedError(problem, HTTPStatus.FORBIDDEN)
        return None

    def _ports(self, filters: dict[str, Any]) -> list[Port]:
        with _calling_neutron():
            reply = self._client.list_ports(**filters)
            return [_parse_port(port) for port in reply['ports']]


@contextmanager
def _calling_neutron() -> Iterator[None]:
    with calling('Neutron'):
        try:
            yield
        except exceptions.NeutronException as error:
            # A reply that is not JSON raises without a status.
            status = getattr(error, 'status_code', 0)
            raise http_failure('Neutron', status, error) from error


def _parse_port(port: dict[str, Any]) -> Port:
    return Port(
        id=port['id'],
        project_id=port['project_id'],
        network_id=port['network_id'],
        device_id=port['device_id'],
        device_owner=port['device_owner'],
        data_plane_status=port.get('data_plane_status'),
        name=port['name'],
        status=port['status'],
        admin_state_up=port['admin_state_up'],
        mac_address=port['mac_address'],
        # Only an administrator is shown these two.
        host=port.get('binding:host_id') or '',
        vif_type=port.get('binding:vif_type') or 'unbound',
        vnic_type=port['binding:vnic_type'],
    )
