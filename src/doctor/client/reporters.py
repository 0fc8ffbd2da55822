"""Reporters for agents. Each repeats a report until Doctor has stored it.

A report waits in memory only, so each is given a function that lists all the
work that is already done. That is reported when it starts.
"""

import functools
import logging
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from doctor.client.ledger import Action, LedgerCalls, block
from doctor.client.retrying import Reporter, Reports

if TYPE_CHECKING:  # a reporter that uses REST need not load the bus
    from doctor.client.rpc import RpcClient

__all__ = ['DhcpReporter', 'EntityReporter', 'L2Reporter']

LOG = logging.getLogger(__name__)


class DhcpReporter(Reporter):
    """`ready_ports` gives the addresses that are served for each port."""

    def __init__(
        self,
        client: 'RpcClient',
        host: str,
        ready_ports: Callable[[], Mapping[str, Sequence[str] | None]] = dict,
        networks: Sequence[str] = (),
    ) -> None:
        super().__init__()
        self._client, self._host = client, host
        self._ready_ports = ready_ports
        self._register(networks)

    def serve(self, networks: Sequence[str]) -> None:
        """Name its networks, beside those that Neutron schedules to it."""
        self._register(networks)
        # Their ports wait only from now on: earlier reports lifted nothing.
        self._before_any_report(self._list_what_is_done)

    def _register(self, networks: Sequence[str]) -> None:
        self._before_any_report(
            functools.partial(
                self._client.register_agent,
                'DHCP',
                self._host,
                networks=list(networks),
            )
        )

    def ready(
        self, port_id: str, addresses: Sequence[str] | None = None
    ) -> None:
        """With `addresses`, it cannot be taken for a report of later ones."""
        self._report(port_id, addresses and list(addresses))

    def _already_done(self) -> Reports:
        return dict(self._ready_ports())

    def _send(self, reports: Reports) -> Iterable[Hashable]:
        self._client.dhcp_ready_on_ports(list(reports), reports)
        return ()


class L2Reporter(Reporter):
    """A device is a port's id, its tap device's name or its MAC."""

    def __init__(
        self,
        client: 'RpcClient',
        host: str,
        plugged_devices: Callable[[], Iterable[str]] = list,
        vnic_types: Sequence[str] = ('normal',),
    ) -> None:
        super().__init__()
        self._client, self._host = client, host
        self._plugged_devices = plugged_devices
        self._before_any_report(
            lambda: client.register_agent('L2', host, vnic_types=vnic_types)
        )

    def up(self, device: str) -> None:
        self._report(device, True)

    def down(self, device: str) -> None:
        self._report(device, False)

    def _already_done(self) -> Reports:
        return dict.fromkeys(self._plugged_devices(), True)

    def _send(self, reports: Reports) -> Iterable[Hashable]:
        up = [device for device, is_up in reports.items() if is_up]
        down = [device for device, is_up in reports.items() if not is_up]
        reply = self._client.update_device_list(
            up, down, self._host, self._host
        )
        return [*reply['failed_devices_up'], *reply['failed_devices_down']]


class EntityReporter(Reporter):
    """For any other entity, by REST or by RPC.

    `finished` gives the generation that is done for each object, or None.
    """

    def __init__(
        self,
        client: LedgerCalls,
        entity: str,
        finished: Callable[[], Mapping[str, int | None]] = dict,
        object_type: str = 'port',
    ) -> None:
        super().__init__()
        self._client, self._entity = client, entity
        self._finished, self._object_type = finished, object_type

    def complete(self, object_id: str, generation: int | None = None) -> None:
        self._report((object_id, generation), ('complete', None))

    def fail(
        self, object_id: str, detail: str, generation: int | None = None
    ) -> None:
        # A device's own output may hold what Doctor cannot store.
        text = detail.encode(errors='replace').decode().replace('\0', '?')
        self._report((object_id, generation), ('fail', text[:2000]))

    def _already_done(self) -> Reports:
        return dict.fromkeys(self._finished().items(), ('complete', None))

    def _send(self, reports: Reports) -> Iterable[Hashable]:
        actions: tuple[Action, ...] = ('fail', 'complete')
        return [
            subject
            for action in actions
            for subject in self._send_all(action, reports)
        ]

    def _send_all(self, action: Action, reports: Reports) -> list[Hashable]:
        blocks = {
            (id, generation): block(
                id,
                self._object_type,
                self._entity,
                generation=generation,
                detail=detail,
            )
            for (id, generation), (word, detail) in reports.items()
            if word == action
        }
        if not blocks:
            return []
        results = self._client.change_blocks(action, list(blocks.values()))
        for result in results:
            if result['outcome'] == 'invalid':
                LOG.error('Doctor refuses a report: %s', result['detail'])
        return [
            subject
            for subject, result in zip(blocks, results, strict=True)
            if result['outcome'] == 'early'
        ]
