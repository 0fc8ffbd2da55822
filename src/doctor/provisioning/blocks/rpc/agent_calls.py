"""Neutron's agent calls, with its signatures and on Doctor's own topic."""

from collections.abc import Sequence
from typing import Any

import pydantic

from doctor.core import clock
from doctor.core.database import Database
from doctor.core.http import inputs
from doctor.core.rpc import Context, exposed
from doctor.provisioning.blocks import agents, calls, forms
from doctor.provisioning.blocks.entry import Act, Key
from doctor.provisioning.blocks.intake import Intake
from doctor.provisioning.blocks.ports.rules import DHCP, L2, PORT
from doctor.provisioning.blocks.rpc import devices

_ID_LENGTH = 36


class _DhcpReport(inputs.Input):
    port_ids: list[Any] = pydantic.Field(max_length=forms.MAX_BATCH)
    addresses: dict[str, Any] | None


class _DeviceReport(inputs.Input):
    devices_up: list[Any] = pydantic.Field(max_length=forms.MAX_BATCH)
    devices_down: list[Any] = pydantic.Field(max_length=forms.MAX_BATCH)
    agent_id: inputs.Name | None
    host: forms.Word


class AgentCalls:
    def __init__(self, db: Database, intake: Intake) -> None:
        self._db = db
        self._intake = intake

    @exposed
    def register_agent(self, context: Context, **agent: Any) -> None:
        registration = inputs.parse(forms.Registration, agent)
        self._db.write(lambda tx: agents.register(tx, registration))

    @exposed
    def dhcp_ready_on_ports(
        self, context: Context, port_ids: Any, addresses: Any = None
    ) -> None:
        """`addresses`, by port, lets Doctor tell a report that is outdated."""
        given = {'port_ids': port_ids, 'addresses': addresses}
        report = inputs.parse(_DhcpReport, given)
        served = report.addresses or {}
        items = [
            _item(id, DHCP, addresses=served.get(str(id)))
            for id in report.port_ids
        ]
        results = self._intake.take('complete', items, 'a DHCP agent')
        if problems := [result.detail for result in results if result.detail]:
            raise ValueError(f'{problems[0]}; the good ports were taken')

    @exposed
    def update_device_up(
        self, context: Context, device: Any, agent_id: Any, host: Any, **_: Any
    ) -> None:
        self._update([device], [], agent_id, host)

    @exposed
    def update_device_down(
        self, context: Context, device: Any, agent_id: Any, host: Any
    ) -> Any:
        return self._update([], [device], agent_id, host)['devices_down'][0]

    @exposed
    def update_device_list(
        self,
        context: Context,
        agent_id: Any,
        host: Any,
        devices_up: Any = None,
        devices_down: Any = None,
        refresh_tunnels: Any = False,
    ) -> dict[str, Any]:
        """Nothing fails by itself: the call is stored whole, or raises."""
        return self._update(
            devices_up or [], devices_down or [], agent_id, host
        )

    def _update(
        self, up: Any, down: Any, agent_id: Any, host: Any
    ) -> dict[str, Any]:
        given = {'devices_up': up, 'devices_down': down, 'host': host}
        report = inputs.parse(_DeviceReport, given | {'agent_id': agent_id})
        host, by = report.host, f'agent:{agent_id or host}'[:255]
        ids = self._port_ids([*up, *down], host)
        ids_up, ids_down = ids[: len(up)], ids[len(up) :]
        # As in Neutron, a device that is in both lists ends up down.
        plugged = sorted({id for id in ids_up if id}.difference(ids_down))
        items = [_item(id, L2, host=host) for id in plugged]
        act = Act(clock.now(), by, 'the agent has unplugged it')
        self._intake.ledger.change_each(
            {Key(PORT, id) for id in ids_down if id},
            lambda entry: calls.unplug(entry, host, act, self._intake.timeout),
        )
        self._intake.take('complete', items, by)
        return {
            'devices_up': up,
            'failed_devices_up': [],
            'devices_down': [
                {'device': device, 'exists': id is not None}
                for device, id in zip(down, ids_down, strict=True)
            ],
            'failed_devices_down': [],
        }

    def _port_ids(self, names: Sequence[Any], host: str) -> list[str | None]:
        """None for a device that is no port, or none of this host."""
        parsed = list(map(devices.parse, names))
        partial = {d for d in parsed if d and len(d.text) < _ID_LENGTH}
        driver = self._intake.ports.driver
        ports = []
        if partial and driver:
            ports = driver.find_ports(
                host,
                id_prefixes=[d.text for d in partial if d.kind == 'id'],
                macs=[d.text for d in partial if d.kind == 'mac'],
            )
        return [
            devices.find(device, host, ports)
            if device and device in partial
            else (device.text if device else None)
            for device in parsed
        ]


def _item(port_id: object, entity: str, **facts: object) -> dict[str, object]:
    return {
        'object_type': PORT,
        'object_id': port_id,
        'entity': entity,
    } | facts
