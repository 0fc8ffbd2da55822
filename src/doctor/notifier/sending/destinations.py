"""Which addresses a tenant's webhook may reach. No I/O."""

import ipaddress
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from doctor.drivers.addresses import Address

Network = ipaddress.IPv4Network | ipaddress.IPv6Network

_THIS_NETWORK = ipaddress.ip_network('0.0.0.0/8')
_NAT64 = ipaddress.ip_network('64:ff9b::/96')
_IN_NONE = -1


@dataclass(frozen=True)
class Destinations:
    """Private networks are open by default: receivers usually live there."""

    allowed: Sequence[Network] = ()
    denied: Sequence[Network] = ()
    cloud: frozenset[Address] = frozenset()

    def keeping_from(self, addresses: Iterable[str]) -> 'Destinations':
        cloud = frozenset(_plain(ipaddress.ip_address(a)) for a in addresses)
        return replace(self, cloud=cloud)

    def may_reach(self, address: Address) -> bool:
        if self._verdict(address) is False:
            return False
        address = _plain(address)
        if (verdict := self._verdict(address)) is not None:
            return verdict
        return not (
            address.is_loopback
            or address.is_link_local
            or address.is_unspecified
            or address.is_multicast
            or address.is_reserved
            or address in _THIS_NETWORK
            or address in self.cloud
        )

    def _verdict(self, address: Address) -> bool | None:
        """Of the operator's networks, the narrowest that has it decides."""
        allowed = _narrowest(address, self.allowed)
        denied = _narrowest(address, self.denied)
        return None if allowed == denied == _IN_NONE else allowed > denied


def _narrowest(address: Address, networks: Iterable[Network]) -> int:
    lengths = (n.prefixlen for n in networks if address in n)
    return max(lengths, default=_IN_NONE)


def _plain(address: Address) -> Address:
    """The IPv4 address that an IPv6 one stands for; else without its zone."""
    if isinstance(address, ipaddress.IPv4Address):
        return address
    if address in _NAT64:
        return ipaddress.IPv4Address(address.packed[-4:])
    if address.teredo:
        return address.teredo[1]
    return (
        address.ipv4_mapped
        or address.sixtofour
        or ipaddress.IPv6Address(address.packed)
    )
