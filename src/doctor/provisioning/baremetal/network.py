"""The handlers for Neutron's ports.

They go by the ports and never by the events, which can be lost or late, and
of which a failed binding sends none.
"""

from collections.abc import Callable, Sequence
from typing import Final

from doctor.provisioning.baremetal.handlers import (
    Evidence,
    Handler,
    Outcome,
    Port,
    Verdict,
)

_Check = Callable[[Port | None, str], Verdict]


def _is_active(port: Port | None, node_id: str) -> Verdict:
    if port is None:
        return Verdict(Outcome.FAILED, 'does not exist')
    if port.vif_type == 'binding_failed':
        return Verdict(Outcome.FAILED, 'failed to bind')
    if port.status == 'ERROR':
        return Verdict(Outcome.FAILED, 'is in ERROR')
    if not port.host:
        return Verdict(Outcome.WAITING, 'is not bound')
    if _is_elsewhere(port, node_id):
        return Verdict(Outcome.WAITING, 'is bound to another host')
    if port.status == 'ACTIVE':
        return Verdict(Outcome.DONE, 'is ACTIVE')
    if not port.admin_state_up:
        return Verdict(Outcome.WAITING, 'is administratively down')
    return Verdict(Outcome.WAITING, f'is {port.status}')


def _is_down(port: Port | None, node_id: str) -> Verdict:
    if port is None:
        return Verdict(Outcome.DONE, 'is deleted')
    if _is_elsewhere(port, node_id):  # its owner has put it to new use
        return Verdict(Outcome.DONE, 'is bound to another host')
    if port.status == 'ERROR':
        return Verdict(Outcome.FAILED, 'is in ERROR')
    if port.status == 'DOWN':
        return Verdict(Outcome.DONE, 'is DOWN')
    return Verdict(Outcome.WAITING, f'is still {port.status}')


def _is_deleted(port: Port | None, node_id: str) -> Verdict:
    if port is None:
        return Verdict(Outcome.DONE, 'is deleted')
    if port.status == 'ERROR':
        return Verdict(Outcome.FAILED, 'is in ERROR')
    return Verdict(Outcome.WAITING, 'still exists')


def _is_elsewhere(port: Port, node_id: str) -> bool:
    # A smart NIC's port is bound to the card's own host name.
    ours = port.host.lower() in ('', node_id) or port.vnic_type == 'smart-nic'
    return not ours


def _deciding(
    check: _Check, precedence: Sequence[Outcome]
) -> Callable[[Evidence], Verdict]:
    """The first outcome of `precedence` that any port has is the verdict."""

    def judge(evidence: Evidence) -> Verdict:
        verdicts = {
            id: check(port, evidence.node_id)
            for id, port in evidence.ports.items()
        }
        outcome = min(
            (verdict.outcome for verdict in verdicts.values()),
            key=precedence.index,
        )
        reasons = (
            f'port {id} {verdict.reason}'
            for id, verdict in verdicts.items()
            if verdict.outcome is outcome
        )
        return Verdict(outcome, ', '.join(reasons))

    return judge


_EVERY = (Outcome.FAILED, Outcome.WAITING, Outcome.DONE)
# A ramdisk boots over any one link, and a node often has some unplugged.
_ANY = (Outcome.DONE, Outcome.WAITING, Outcome.FAILED)

_all_active = _deciding(_is_active, _EVERY)
_one_active = _deciding(_is_active, _ANY)
_all_down = _deciding(_is_down, _EVERY)
_all_deleted = _deciding(_is_deleted, _EVERY)

_BIND = 'network.bind_port'
_UNBIND = 'network.unbind_port'
_DELETE = 'network.delete_port'

HANDLERS: Final = {
    'configure_tenant_networks': Handler(_BIND, _all_active, 'tenant'),
    'unconfigure_tenant_networks': Handler(_UNBIND, _all_down, 'tenant'),
    'add_provisioning_network': Handler(_BIND, _one_active, 'provisioning'),
    'add_cleaning_network': Handler(_BIND, _one_active, 'cleaning'),
    'remove_provisioning_network': Handler(
        _DELETE, _all_deleted, 'provisioning'
    ),
    'remove_cleaning_network': Handler(_DELETE, _all_deleted, 'cleaning'),
}
