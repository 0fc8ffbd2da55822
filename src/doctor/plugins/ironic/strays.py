"""Ramdisks' ports that Neutron has, and that Ironic has no record of."""

from typing import Any

from doctor.plugins.ironic import vifs
from doctor.plugins.ironic.vifs import Task, Vif

# Ironic gives it to a ramdisk's port in the call that binds the port.
_OWNER = 'baremetal:none'


def find(task: Task, client: Any) -> list[Vif]:
    """A conductor that dies after making one has not recorded it yet."""
    by_mac = {port.address.lower(): port for port in task.ports}
    tenants = vifs.on(vifs.all_holders(task), 'tenant', 'tenant')
    # A tenant may give a port of its own the same owner.
    known = {vif.id for vif in (*tenants, *vifs.leaving(task))}
    cards = [
        port.local_link_connection.get('hostname')
        for port in task.ports
        if port.is_smartnic and port.local_link_connection
    ]
    hosts = sorted({task.node.uuid, *filter(None, cards)})
    query = {'device_owner': _OWNER, 'binding:host_id': hosts}
    return [
        # Every ramdisk's port is waited for alike: until it is deleted.
        Vif(found.id, 'provisioning', holder.uuid, 'port')
        for found in client.ports(**query)
        if found.id not in known
        and (holder := by_mac.get(found.mac_address.lower()))
    ]
