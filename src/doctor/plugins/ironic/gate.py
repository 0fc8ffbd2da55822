"""The waits around Ironic's changes to a node's networks."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

from ironic.common import exception, neutron, states
from keystoneauth1.exceptions import ClientException
from openstack import exceptions as sdk_errors

from doctor.plugins.ironic import settings, strays, vifs
from doctor.plugins.ironic.vifs import Task, Vif
from doctor.plugins.ironic.waiter import Operation, Waiter, WaitError

_JOINED = {
    'tenant': 'configure_tenant_networks',
    'provisioning': 'add_provisioning_network',
    'cleaning': 'add_cleaning_network',
}
_LEFT = {
    'tenant': 'unconfigure_tenant_networks',
    'provisioning': 'remove_provisioning_network',
    'cleaning': 'remove_cleaning_network',
}
# As many as Doctor takes on one port.
_LEAVING_AT_ONCE = 16


class Gate:
    """Its methods raise NetworkError, which fails Ironic's operation."""

    def __init__(self, waiter: Waiter) -> None:
        self._waiter = waiter

    def introduce(self, task: Task) -> None:
        self._waiter.introduce(
            task.node.uuid, task.node.name, vifs.describe(task)
        )

    def prepare_to_join(self, task: Task) -> None:
        """A node joins no network before it has left the earlier ones."""
        self.introduce(task)
        vifs.disown_ramdisks(task)
        with _neutron(task, 'list the ports of') as client:
            vifs.note_leaving(task, strays.find(task, client))
        for vif in vifs.leaving(task):
            _remove_again(task, vif)
        self._wait_until_left(task)

    def wait_until_joined(self, task: Task, joining: Sequence[Vif]) -> None:
        if joining:
            self._wait(task, {_JOINED[v.network] for v in joining}, joining)

    @contextlib.contextmanager
    def leaving(self, task: Task, now: Sequence[Vif]) -> Iterator[None]:
        """The block removes VIFs, and runs even if Doctor is out of reach."""
        earlier = [vif for vif in vifs.leaving(task) if vif not in now]
        vifs.note_leaving(task, now)
        if now:
            self.introduce(task)
        yield
        for vif in earlier:
            _remove_again(task, vif)
        self._wait_until_left(task)

    def _wait_until_left(self, task: Task) -> None:
        while some := vifs.leaving(task)[:_LEAVING_AT_ONCE]:
            self._wait(task, {_LEFT[vif.network] for vif in some}, some)
            vifs.cross_off(task, [vif.id for vif in some])

    def _wait(
        self, task: Task, handlers: set[str], awaited: Sequence[Vif]
    ) -> None:
        node = task.node
        try:
            self._waiter.wait(
                node.uuid,
                node.name,
                _operation(node.provision_state),
                sorted(handlers),
                vifs.describe(task, awaited),
                settings.timeout(node),
            )
        except WaitError as error:
            raise exception.NetworkError(
                f'The network of node {node.uuid} is not ready: {error}'
            ) from error


def _operation(provision_state: str) -> Operation:
    if provision_state == states.DELETING:
        return 'delete'
    if provision_state in (
        states.CLEANING,
        states.CLEANWAIT,
        states.CLEANFAIL,
    ):
        return 'clean'
    return 'deploy'  # also rescue, servicing and inspection


def _remove_again(task: Task, vif: Vif) -> None:
    """The first try may have failed, and nobody else will make another."""
    with (
        _neutron(task, f'take port {vif.id} from') as client,
        contextlib.suppress(sdk_errors.NotFoundException),
    ):
        if vif.network != 'tenant':
            client.delete_port(vif.id)
        elif client.get_port(vif.id).binding_host_id == task.node.uuid:
            neutron.unbind_neutron_port(vif.id, client, task.context)


@contextlib.contextmanager
def _neutron(task: Task, aim: str) -> Iterator[Any]:
    try:
        with neutron.get_client(
            context=task.context, auth_from_config=True
        ) as client:
            yield client
    except (sdk_errors.SDKException, ClientException) as error:
        raise exception.NetworkError(
            f'Cannot {aim} node {task.node.uuid}: {error}'
        ) from error
