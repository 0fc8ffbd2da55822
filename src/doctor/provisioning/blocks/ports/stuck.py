"""Whether a port that Doctor does not hold looks stuck. No I/O."""

from collections.abc import Mapping

from doctor.inventory.ports import Port

_MEANT_TO_RUN = ('active', 'building')


def suspicion(port: Port, server_states: Mapping[str, str]) -> str | None:
    """Why it may not be ACTIVE, if it should be. It is only a guess."""
    kind = port.device_owner.partition(':')[0]
    # Standby routers, and servers that are off, have ports that are DOWN.
    if kind in ('', 'network') or not (port.admin_state_up and port.host):
        return None
    if kind == 'compute' and (
        server_states.get(port.device_id) not in _MEANT_TO_RUN
    ):
        return None
    if port.vif_type in ('unbound', 'binding_failed'):
        return (
            f'Neutron has not bound it on {port.host}; perhaps no agent there '
            'is alive, or none reaches its network'
        )
    return (
        f'it is bound on {port.host}, but not ACTIVE; perhaps the L2 agent '
        'there or a DHCP agent has not reported'
    )
