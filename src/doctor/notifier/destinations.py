"""Which addresses a tenant's webhook may reach. No I/O."""

import ipaddress
from collections.abc import Sequence
from dataclasses import dataclass

from doctor.drivers.webhook import Address

Network = ipaddress.IPv4Network | ipaddress.IPv6Network


@dataclass(frozen=True)
class Destinations:
    """Private networks are open by default: receivers usually live there."""

    allowed: Sequence[Network] = ()
    denied: Sequence[Network] = ()

    def may_reach(self, address: Address) -> bool:
        if isinstance(address, ipaddress.IPv6Address):
            address = address.ipv4_mapped or address
        if any(address in network for network in self.allowed):
            return True
        return not (
            address.is_loopback
            or address.is_link_local
            or address.is_unspecified
            or address.is_multicast
            or address.is_reserved
            or any(address in network for network in self.denied)
        )
