"""Doctor's mechanism driver in Neutron, as seen from Doctor."""

from collections.abc import Collection, Mapping
from typing import Annotated, Any

import pydantic
from oslo_config import cfg

from doctor.core import rpc
from doctor.core.config import ConfigError

_Lower = Annotated[str, pydantic.StringConstraints(to_lower=True)]


class Port(pydantic.BaseModel, frozen=True):
    id: str
    revision: int
    held: bool
    status: str
    project_id: str
    network_id: str
    device_owner: str
    mac_address: _Lower
    addresses: list[str]  # sorted
    has_dhcp: bool  # one of its subnets has
    dhcp_hosts: list[_Lower]  # to which Neutron has scheduled its network
    host: _Lower
    vif_type: str
    vnic_type: str
    profile: str  # a digest of binding:profile

    @property
    def is_bound(self) -> bool:
        return self.vif_type not in ('unbound', 'binding_failed')

    @property
    def addressing(self) -> tuple[object, ...]:
        return self.mac_address, self.addresses

    @property
    def binding(self) -> tuple[object, ...]:
        return self.host, self.vif_type, self.vnic_type, self.profile


class Ml2Driver:
    """Every call is safe to repeat, and may raise `rpc.NoAnswerError`."""

    def __init__(self, client: rpc.Client) -> None:
        self._call = client.call

    @classmethod
    def if_configured(cls, conf: cfg.ConfigOpts) -> 'Ml2Driver | None':
        own = conf.provisioning
        if not own.ml2_driver:
            return None
        if not (transport := rpc.transport(conf, 'provisioning')):
            problem = 'the ML2 driver needs a broker, such as rabbit://'
            raise ConfigError('provisioning', 'rpc_transport_url', problem)
        callee = "Doctor's driver in neutron-rpc-server"
        topic = f'{own.topic}-ml2'
        return cls(rpc.Client(transport, topic, own.ml2_timeout, callee))

    def held_port_ids(self) -> list[str]:
        return list(self._call('held_port_ids'))

    def ports(self, ids: Collection[str]) -> list[Port]:
        """Held or not. Those that do not exist are left out."""
        return _ports(self._call('describe_ports', port_ids=list(ids)))

    def find_ports(
        self, host: str, id_prefixes: list[str], macs: list[str]
    ) -> list[Port]:
        return _ports(
            self._call(
                'find_ports', host=host, id_prefixes=id_prefixes, macs=macs
            )
        )

    def release(self, revisions: Mapping[str, int]) -> dict[str, int]:
        """Release the ports that are still at these revisions.

        Returns those that are now free, each with its revision.
        """
        if not revisions:
            return {}
        return dict(self._call('release_ports', revisions=revisions))

    def put_in_error(self, revisions: Mapping[str, int]) -> None:
        """They stay held."""
        if revisions:
            self._call('fail_ports', revisions=revisions)


def _ports(reply: list[Any]) -> list[Port]:
    return [Port.model_validate(port) for port in reply]
