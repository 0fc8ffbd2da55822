"""Which changes of a port put Doctor's block on it, or drop it. No I/O."""

import hashlib
import json
from collections.abc import Collection, Mapping
from typing import Any

from doctor.plugins.neutron.options import ANY

Port = Mapping[str, Any]  # as Neutron's API shows it


class Selection:
    def __init__(
        self, networks: Collection[str], vnic_types: Collection[str]
    ) -> None:
        self._networks = {id.lower() for id in networks}
        self._vnic_types = {word.lower() for word in vnic_types}

    def matches(self, port: Port) -> bool:
        # Nobody reports a router's port, and DHCP cannot wait for its own.
        return (
            not (port['device_owner'] or '').startswith('network:')
            and not self._networks.isdisjoint([ANY, port['network_id']])
            and not self._vnic_types.isdisjoint(
                [ANY, port['binding:vnic_type']]
            )
        )

    def may_be_held(self, port: Port) -> bool:
        """A port that some driver has made ACTIVE is left in peace."""
        return self.matches(port) and port['status'] != 'ACTIVE'


def is_bound_anew(before: Port, after: Port) -> bool:
    return bool(after['binding:host_id']) and _ask(before) != _ask(after)


def profile_digest(profile: Mapping[str, Any] | None) -> str:
    # It announces a live migration. The port is held once it has moved.
    lasting = {k: v for k, v in (profile or {}).items() if k != 'migrating_to'}
    text = json.dumps(lasting, sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _ask(port: Port) -> tuple[str, str, str]:
    return (
        port['binding:host_id'],
        port['binding:vnic_type'],
        profile_digest(port['binding:profile']),
    )
