"""Neutron: ports, their bindings and their data plane status."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from typing import Any

from keystoneauth1.session import Session
from neutronclient.common import exceptions
from neutronclient.v2_0 import client
from oslo_config import cfg

from doctor.drivers.errors import RefusedError
from doctor.drivers.session import (
    call_lifetime,
    calling,
    endpoint_arguments,
    http_failure,
)
from doctor.inventory.ports import DataPlaneStatus, Port, plain_mac

# Keeps a request's line under the 8 KiB that web servers take.
IDS_PER_REQUEST = 100
_PAGE = 250  # decoding one holds up every other thread


class Neutron:
    """Safe to share between threads. No call is ever sent twice."""

    def __init__(self, session: Session, conf: cfg.ConfigOpts) -> None:
        self.call_lifetime = call_lifetime(session)
        self._session = session
        self._client = client.Client(
            session=session, **endpoint_arguments(conf, 'neutron')
        )

    def has_data_plane_status(self) -> bool:
        """Tell whether the extension is on. Under OVN it never is."""
        with calling_neutron():
            try:
                self._client.show_extension('data-plane-status')
            except exceptions.NotFound:
                return False
        return True

    def all_ports(self) -> Iterator[Port]:
        """Page by page, as the whole cloud's are too many for one reply."""
        with calling_neutron():
            pages = self._client.list_ports(retrieve_all=False, limit=_PAGE)
            for page in pages:
                yield from map(parse_port, page['ports'])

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
            for i in range(0, len(wanted), IDS_PER_REQUEST)
            for port in self._ports({'id': wanted[i : i + IDS_PER_REQUEST]})
        }
        # Neutron drops from a list what its policy does not show, which just
        # after its start can be everything.
        for id in wanted:
            if id not in found and (port := self._port(id)):
                found[id] = port
        return found

    def set_data_plane_status(
        self,
        port_id: str,
        status: DataPlaneStatus,
        revision: int | None = None,
    ) -> Port:
        """Label a port. Neutron never clears the label, and nor can we.

        It is refused with 412 if the port is no longer at `revision`.
        """
        # The client's own `revision_number` would leave a 0 unchecked.
        check = {'If-Match': f'revision_number={revision}'}
        with calling_neutron():
            reply = self._client.put(
                self._client.port_path % port_id,
                body={'port': {'data_plane_status': status}},
                headers=None if revision is None else check,
            )
            return parse_port(reply['port'])

    def _port(self, id: str) -> Port | None:
        with calling_neutron():
            with suppress(exceptions.NotFound):
                return parse_port(self._client.show_port(id)['port'])
            auth: Any = self._session.auth
            roles = auth.get_access(self._session).role_names
        if 'admin' not in map(str.lower, roles):
            problem = f"Doctor's account is no admin, so {id} may be hidden"
            raise RefusedError(problem, HTTPStatus.FORBIDDEN)
        return None

    def _ports(self, filters: dict[str, Any]) -> list[Port]:
        with calling_neutron():
            reply = self._client.list_ports(**filters)
            return [parse_port(port) for port in reply['ports']]


@contextmanager
def calling_neutron() -> Iterator[None]:
    with calling('Neutron'):
        try:
            yield
        except exceptions.NeutronException as error:
            # A reply that is not JSON raises without a status.
            status = getattr(error, 'status_code', 0)
            raise http_failure('Neutron', status, error) from error


def parse_port(port: dict[str, Any]) -> Port:
    # Only an administrator is shown a binding's host, type and profile.
    profile = port.get('binding:profile') or {}
    nic_mac = profile.get('pf_mac_address', profile.get('device_mac_address'))
    subports = (port.get('trunk_details') or {}).get('sub_ports', ())
    return Port(
        id=port['id'],
        project_id=port['project_id'] or '',
        network_id=port['network_id'],
        device_id=port['device_id'],
        device_owner=port['device_owner'],
        data_plane_status=port.get('data_plane_status'),
        name=port['name'] or '',
        status=port['status'],
        admin_state_up=port['admin_state_up'],
        mac_address=port['mac_address'],
        host=port.get('binding:host_id') or '',
        vif_type=port.get('binding:vif_type') or 'unbound',
        vnic_type=port['binding:vnic_type'],
        revision=int(port.get('revision_number', 0)),
        subnet_ids=tuple(ip['subnet_id'] for ip in port.get('fixed_ips', ())),
        subport_ids=tuple(subport['port_id'] for subport in subports),
        path=str(profile.get('physical_network') or '').casefold(),
        nic_mac=plain_mac(str(nic_mac or '')),
    )
