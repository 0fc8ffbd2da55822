"""What Doctor needs to know of ports, read at one moment and in bulk."""

import collections
import json
from collections.abc import Collection
from typing import Any

import sqlalchemy as sa
from neutron.db.models.agent import Agent
from neutron.db.models_v2 import IPAllocation, Port, Subnet
from neutron.db.network_dhcp_agent_binding.models import (
    NetworkDhcpAgentBinding,
)
from neutron.plugins.ml2.models import PortBinding
from neutron_lib import context as contexts
from neutron_lib.db import api as db_api
from neutron_lib.db.standard_attr import StandardAttribute

from doctor.plugins.neutron.blocks import IS_HELD
from doctor.plugins.neutron.selection import profile_digest

Json = dict[str, Any]

_PORTS = (
    sa.select(
        Port.id,
        StandardAttribute.revision_number.label('revision'),
        IS_HELD.label('held'),
        Port.status,
        Port.project_id,
        Port.network_id,
        Port.device_owner,
        Port.mac_address,
        PortBinding.host,
        PortBinding.vif_type,
        PortBinding.vnic_type,
        PortBinding.profile,
    )
    .join(StandardAttribute, StandardAttribute.id == Port.standard_attr_id)
    .join(PortBinding, PortBinding.port_id == Port.id)
    .where(PortBinding.status == 'ACTIVE')
)
_ADDRESSES = (
    sa.select(
        IPAllocation.port_id, IPAllocation.ip_address, Subnet.enable_dhcp
    )
    .join(Subnet, Subnet.id == IPAllocation.subnet_id)
    .order_by(IPAllocation.ip_address)
)
_DHCP_HOSTS = (
    sa.select(NetworkDhcpAgentBinding.network_id, Agent.host)
    .join(Agent, Agent.id == NetworkDhcpAgentBinding.dhcp_agent_id)
    .where(Agent.admin_state_up)
    .order_by(Agent.host)
)


def by_id(port_ids: Collection[str]) -> list[Json]:
    return _describe(Port.id.in_(port_ids))


def on_host(
    host: str, id_prefixes: Collection[str], macs: Collection[str]
) -> list[Json]:
    ports = _describe(sa.func.lower(PortBinding.host) == host.lower())
    return [
        port
        for port in ports
        if port['id'].startswith(tuple(id_prefixes))
        or port['mac_address'].lower() in macs
    ]


def _describe(which: Any) -> list[Json]:
    context = contexts.get_admin_context()
    addresses = collections.defaultdict(list)
    dhcp_hosts = collections.defaultdict(list)
    with db_api.CONTEXT_READER.using(context):
        execute = context.session.execute
        ports = execute(_PORTS.where(which)).all()
        ids = IPAllocation.port_id.in_([port.id for port in ports])
        for address in execute(_ADDRESSES.where(ids)):
            addresses[address.port_id].append(address)
        networks = NetworkDhcpAgentBinding.network_id.in_(
            {port.network_id for port in ports}
        )
        for network_id, host in execute(_DHCP_HOSTS.where(networks)):
            dhcp_hosts[network_id].append(host)
    return [
        port._asdict()
        | {
            'project_id': port.project_id or '',
            'profile': profile_digest(json.loads(port.profile or '{}')),
            'addresses': [a.ip_address for a in addresses[port.id]],
            'has_dhcp': any(a.enable_dhcp for a in addresses[port.id]),
            'dhcp_hosts': dhcp_hosts[port.network_id],
        }
        for port in ports
    ]
