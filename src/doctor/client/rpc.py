"""The ledger by RPC, for agents that are on the bus and have no token."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self

import oslo_messaging
from oslo_config import cfg

from doctor.client.connection import (
    Json,
)
from doctor.client.errors import ClientError
from doctor.client.ledger import Action, LedgerCalls

__all__ = ['RpcClient']

TOPIC = 'doctor-provisioning'


class RpcClient(LedgerCalls):
    """A call that returns is stored. Any other raises `ClientError`."""

    def __init__(
        self, transport: Any, topic: str = TOPIC, timeout: float = 20
    ) -> None:
        target = oslo_messaging.Target('doctor', topic)
        self._client = oslo_messaging.get_rpc_client(
            transport, target, timeout=timeout, retry=1
        )

    @classmethod
    def from_url(
        cls, url: str, topic: str = TOPIC, timeout: float = 20
    ) -> Self:
        transport = oslo_messaging.get_rpc_transport(cfg.ConfigOpts(), url)
        return cls(transport, topic, timeout)

    def change_blocks(
        self, action: Action, blocks: Sequence[Json]
    ) -> list[Json]:
        return list(self._call('change_blocks', action=action, blocks=blocks))

    def is_object_blocked(
        self, object_id: str, object_type: str, entity: str | None = None
    ) -> bool:
        name = {'object_id': object_id, 'object_type': object_type}
        return bool(self._call('is_object_blocked', entity=entity, **name))

    def register_agent(
        self,
        entity: Literal['DHCP', 'L2'],
        host: str,
        *,
        networks: Sequence[str] = (),
        vnic_types: Sequence[str] = (),
    ) -> None:
        """From now on ports wait for this agent, even while it is offline."""
        self._call(
            'register_agent',
            entity=entity,
            host=host,
            networks=networks,
            vnic_types=vnic_types,
        )

    def dhcp_ready_on_ports(
        self,
        port_ids: Sequence[str],
        addresses: Mapping[str, Sequence[str] | None] | None = None,
    ) -> None:
        self._call(
            'dhcp_ready_on_ports', port_ids=port_ids, addresses=addresses
        )

    def update_device_up(self, device: str, agent_id: str, host: str) -> None:
        self._call(
            'update_device_up', device=device, agent_id=agent_id, host=host
        )

    def update_device_list(
        self,
        devices_up: Sequence[str],
        devices_down: Sequence[str],
        agent_id: str,
        host: str,
    ) -> Json:
        reply = self._call(
            'update_device_list',
            devices_up=devices_up,
            devices_down=devices_down,
            agent_id=agent_id,
            host=host,
        )
        return dict(reply)

    def _call(self, method: str, **arguments: object) -> Any:
        try:
            return self._client.call({}, method, **arguments)
        except Exception as error:  # the broker's, or any from the far side
            detail = str(error).partition('\n')[0]
            if isinstance(error, ValueError):
                raise ClientError(detail, 400, 'doctor.bad_request') from None
            raise ClientError(detail) from error
