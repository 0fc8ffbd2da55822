"""Neutron: a host's ports and their data plane status."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal

from keystoneauth1.session import Session
from neutronclient.common import exceptions
from neutronclient.v2_0 import client
from oslo_config import cfg

from doctor.drivers.session import calling, endpoint_arguments, http_failure

DataPlaneStatus = Literal['ACTIVE', 'DOWN']


@dataclass(frozen=True)
class Port:
    id: str
    project_id: str
    network_id: str
    device_id: str  # the server, if device_owner starts with 'compute:'
    device_owner: str
    data_plane_status: DataPlaneStatus | None


class Neutron:
    """Safe to share between threads. No call is ever sent twice."""

    def __init__(self, session: Session, conf: cfg.ConfigOpts) -> None:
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
        with _calling_neutron():
            reply = self._client.list_ports(**{'binding:host_id': host})
            # The filter also matches the idle binding of a live migration.
            return [
                _parse_port(port)
                for port in reply['ports']
                if port['binding:host_id'] == host
            ]

    def set_data_plane_status(
        self, port_id: str, status: DataPlaneStatus
    ) -> Port:
        """Label a port. Neutron never clears the label, and nor can we."""
        with _calling_neutron():
            reply = self._client.update_port(
                port_id, {'port': {'data_plane_status': status}}
            )
            return _parse_port(reply['port'])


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
    )
