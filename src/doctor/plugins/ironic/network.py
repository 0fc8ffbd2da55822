"""Ironic's `neutron` and `flat` network interfaces, made to wait.

They block the conductor's thread. An asynchronous step would not, but Ironic
has none before the ramdisk boots, and none in a tear-down.
"""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

from ironic.common import exception, states
from ironic.drivers import base
from ironic.drivers.modules.network import flat, neutron
from keystoneauth1.exceptions import AuthPluginException
from oslo_config import cfg

from doctor.plugins.ironic import options, settings, vifs
from doctor.plugins.ironic.gate import Gate
from doctor.plugins.ironic.vifs import Network, Task, Vif
from doctor.plugins.ironic.waiter import Waiter

options.register(cfg.CONF)

_Step = Callable[[Task], Any]


class _Waiting(base.NetworkInterface):
    """What both do alike. Every `super()` here is the stock interface."""

    def __init__(self) -> None:
        super().__init__()
        try:
            self._gate = Gate(Waiter.from_config(cfg.CONF))
        except (cfg.Error, AuthPluginException) as error:
            raise exception.DriverLoadError(
                driver=type(self).__name__, reason=f'[doctor]: {error}'
            ) from error

    def get_properties(self) -> dict[str, str]:
        return {**super().get_properties(), **settings.PROPERTIES}

    def validate(self, task: Task) -> None:
        super().validate(task)
        settings.validate(task.node)

    def unconfigure_tenant_networks(self, task: Task) -> None:
        self._unbind(task, super().unconfigure_tenant_networks)

    def add_cleaning_network(self, task: Task) -> Any:
        return self._add(task, super().add_cleaning_network, 'cleaning')

    def remove_cleaning_network(self, task: Task) -> None:
        self._remove(task, super().remove_cleaning_network, 'cleaning')

    def add_inspection_network(self, task: Task) -> Any:
        return self._add(task, super().add_inspection_network, 'inspection')

    def remove_inspection_network(self, task: Task) -> None:
        self._remove(task, super().remove_inspection_network, 'inspection')

    def vif_attach(self, task: Task, vif_info: dict[str, Any]) -> None:
        # Only a running node is plugged in at once; others are when deployed.
        running = task.node.provision_state == states.ACTIVE
        if running:
            self._gate.prepare_to_join(task)
        else:  # some drivers send an event for its early, partial binding
            self._gate.introduce(task)
        before = _attached(task)
        with self._usable_ports(task):
            super().vif_attach(task, vif_info)
        new = [vif for vif in _attached(task) if vif not in before]
        vifs.cross_off(task, [vif.id for vif in new])
        if running:
            self._wait_until_joined(task, new)

    def vif_detach(self, task: Task, vif_id: str) -> None:
        """It does not wait, but the node's next change of network does."""
        detached = [vif for vif in _attached(task) if vif.id == vif_id]
        if task.node.provision_state == states.DELETING:
            seen_to = vifs.on(vifs.outer_holders(task), 'tenant', 'tenant')
            detached = [vif for vif in detached if vif not in seen_to]
        vifs.note_leaving(task, detached)
        super().vif_detach(task, vif_id)

    def _usable_ports(
        self, task: Task
    ) -> contextlib.AbstractContextManager[None]:
        return contextlib.nullcontext()

    def _wait_until_joined(self, task: Task, joining: list[Vif]) -> None:
        self._gate.wait_until_joined(task, joining)

    def _add(self, task: Task, add: _Step, purpose: str) -> Any:
        """Make ports for a ramdisk, and wait for one that it can boot by."""
        self._gate.prepare_to_join(task)
        with self._usable_ports(task):
            result = add(task)
        self._wait_until_joined(task, vifs.to_boot_by(task, purpose))
        return result

    def _remove(self, task: Task, remove: _Step, purpose: str) -> None:
        with self._gate.leaving(task, vifs.of_ramdisk(task.ports, purpose)):
            remove(task)

    def _unbind(self, task: Task, unbind: _Step) -> None:
        bound = vifs.on(vifs.outer_holders(task), 'tenant', 'tenant')
        with self._gate.leaving(task, bound):
            unbind(task)


class NeutronNetwork(_Waiting, neutron.NeutronNetwork):
    """Stock Ironic polls only for an interface that is *named* `neutron`.

    So each way of joining a network must wait here, or it would not at all.
    """

    def configure_tenant_networks(self, task: Task) -> None:
        self._gate.prepare_to_join(task)
        super().configure_tenant_networks(task)
        bound = vifs.on(vifs.outer_holders(task), 'tenant', 'tenant')
        self._wait_until_joined(task, bound)

    def add_provisioning_network(self, task: Task) -> None:
        self._add(task, super().add_provisioning_network, 'provisioning')

    def remove_provisioning_network(self, task: Task) -> None:
        self._remove(task, super().remove_provisioning_network, 'provisioning')

    def add_rescuing_network(self, task: Task) -> Any:
        return self._add(task, super().add_rescuing_network, 'rescuing')

    def remove_rescuing_network(self, task: Task) -> None:
        self._remove(task, super().remove_rescuing_network, 'rescuing')

    def add_servicing_network(self, task: Task) -> Any:
        return self._add(task, super().add_servicing_network, 'servicing')

    def remove_servicing_network(self, task: Task) -> None:
        self._remove(task, super().remove_servicing_network, 'servicing')

    @contextlib.contextmanager
    def _usable_ports(self, task: Task) -> Iterator[None]:
        """Hide those on no known switch; that check too goes by the name."""
        every = task.ports
        task.ports = [
            port
            for port in every
            if port.local_link_connection or port.extra.get('client-id')
        ]
        try:
            yield
        finally:
            task.ports = every


class FlatNetwork(_Waiting, flat.FlatNetwork):
    """The ramdisk that deploys, rescues or services uses the tenant's VIFs."""

    def configure_tenant_networks(self, task: Task) -> None:
        self._bind(task, super().configure_tenant_networks, 'tenant')

    def add_provisioning_network(self, task: Task) -> None:
        self._bind(task, super().add_provisioning_network, 'provisioning')

    def remove_provisioning_network(self, task: Task) -> None:
        self._unbind(task, super().remove_provisioning_network)

    def add_rescuing_network(self, task: Task) -> None:
        self._bind(task, super().add_rescuing_network, 'provisioning')

    def remove_rescuing_network(self, task: Task) -> None:
        self._unbind(task, super().remove_rescuing_network)

    def add_servicing_network(self, task: Task) -> None:
        self._bind(task, super().add_servicing_network, 'provisioning')

    def remove_servicing_network(self, task: Task) -> None:
        self._unbind(task, super().remove_servicing_network)

    def _bind(self, task: Task, bind: _Step, network: Network) -> None:
        self._gate.prepare_to_join(task)
        bind(task)
        bound = vifs.on(vifs.all_holders(task), 'tenant', network)
        self._wait_until_joined(task, bound)

    def _wait_until_joined(self, task: Task, joining: list[Vif]) -> None:
        # Many flat networks work although no driver ever binds their ports.
        if settings.waits_for_flat_binding(task.node):
            super()._wait_until_joined(task, joining)


def _attached(task: Task) -> list[Vif]:
    return vifs.on(vifs.all_holders(task), 'tenant', 'tenant')
