"""A node's Neutron ports, which Ironic calls VIFs, and where they sit."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple

from doctor.client.connection import Json

Task = Any  # Ironic's TaskManager
Network = Literal['tenant', 'provisioning', 'cleaning']

# In the node's driver_internal_info.
_LEAVING = 'doctor_leaving_vifs'
# Ironic's word for each ramdisk, and the network whose rules it has.
_RAMDISKS: dict[str, Network] = {
    'cleaning': 'cleaning',
    'provisioning': 'provisioning',
    'rescuing': 'provisioning',
    'servicing': 'provisioning',
    'inspection': 'provisioning',
}


class Vif(NamedTuple):
    id: str
    network: Network
    holder: str  # the UUID of an Ironic port or port group
    kind: str  # which of the two


def on(holders: Iterable[Any], purpose: str, network: Network) -> list[Vif]:
    """`purpose` is Ironic's word, and `network` the one for Doctor."""
    return [
        Vif(id, network, holder.uuid, _kind(holder))
        for holder in holders
        if (id := holder.internal_info.get(f'{purpose}_vif_port_id'))
    ]


def of_ramdisk(holders: Iterable[Any], purpose: str) -> list[Vif]:
    return on(holders, purpose, _RAMDISKS[purpose])


def to_boot_by(task: Task, purpose: str) -> list[Vif]:
    """Beside those for PXE, Ironic may plug in others, with no address."""
    for_pxe = [port for port in task.ports if port.pxe_enabled]
    return of_ramdisk(for_pxe, purpose) or of_ramdisk(task.ports, purpose)


def all_holders(task: Task) -> list[Any]:
    return [*task.ports, *task.portgroups]


def outer_holders(task: Task) -> list[Any]:
    """Ironic leaves a group's members out when it plugs a tenant in or out."""
    return [*(p for p in task.ports if not p.portgroup_id), *task.portgroups]


def describe(task: Task, vifs: Sequence[Vif] = ()) -> list[Json]:
    """All the node's ports and port groups, as Doctor takes them."""
    ports: dict[str, Json] = {
        h.uuid: {'id': h.uuid, 'kind': _kind(h), 'mac_address': h.address}
        for h in all_holders(task)
    }
    for vif in vifs:
        # A dynamic port group is gone as soon as its VIF is detached.
        former = {'id': vif.holder, 'kind': vif.kind}
        held = ports.setdefault(vif.holder, former).setdefault('vifs', [])
        held.append({'id': vif.id, 'network': vif.network})
    return list(ports.values())


def leaving(task: Task) -> list[Vif]:
    """Those that were to leave the node, and are not yet known to have.

    Ironic forgets a VIF even when its removal fails. Without this list, a
    second try would find nothing to wait for, and hand the node on.
    """
    noted = task.node.driver_internal_info.get(_LEAVING, [])
    return [Vif(**fields) for fields in noted]


def note_leaving(task: Task, vifs: Iterable[Vif]) -> None:
    by_id = {vif.id: vif for vif in (*leaving(task), *vifs)}
    _store(task, list(by_id.values()))


def disown_ramdisks(task: Task) -> None:
    """A conductor that dies leaves a ramdisk's VIFs in place for good."""
    for holder in all_holders(task):
        for purpose in _RAMDISKS:
            if left := of_ramdisk([holder], purpose):
                note_leaving(task, left)
                info = dict(holder.internal_info)
                del info[f'{purpose}_vif_port_id']
                holder.internal_info = info
                holder.save()


def cross_off(task: Task, ids: Sequence[str]) -> None:
    _store(task, [vif for vif in leaving(task) if vif.id not in ids])


def _store(task: Task, vifs: list[Vif]) -> None:
    if vifs == leaving(task):
        return
    if vifs:
        noted = [vif._asdict() for vif in vifs]
        task.node.set_driver_internal_info(_LEAVING, noted)
    else:
        task.node.del_driver_internal_info(_LEAVING)
    task.node.save()


def _kind(holder: Any) -> str:
    return str(holder.obj_name().lower())
