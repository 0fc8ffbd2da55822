"""Bringing a port's entry in line with what Neutron says of it. No I/O."""

from collections.abc import Sequence

from doctor.drivers.ml2 import Port
from doctor.provisioning.blocks.entry import BLOCKED, Act, Entry, State
from doctor.provisioning.blocks.ports.hold import Hold
from doctor.provisioning.blocks.ports.rules import BINDING, About, Need


def follow(entry: Entry, port: Port, needs: Sequence[Need], act: Act) -> None:
    old = entry.hold
    if old and port.revision < old.port.revision + old.over:
        return  # a later look, or the release, has overtaken this one
    if not port.held:
        if old and not old.over and entry.status in BLOCKED:
            entry.cancel(act.saying('Neutron no longer holds the port'))
            entry.hold = old.ended_at(port.revision)
        return
    before = old if old and not old.over else None
    hold = _hold(before, port, needs)
    wanted_before = before.wanted if before else {}
    for need in needs:
        name = need.entity.lower()
        if wanted_before.get(name) != hold.wanted[name]:
            # The revision keeps rising after Doctor has forgotten the port.
            why = act.saying(_why(port))
            entry.renew(need.entity, why, need.timeout, port.revision)
    for name in wanted_before.keys() - hold.wanted.keys():
        unwanted = act.saying('no rule asks for it any longer')
        entry.report(name, State.REMOVED, unwanted)
    if port.is_bound:
        entry.report(BINDING, State.DONE, act.saying(_why(port)))
    elif port.vif_type == 'binding_failed':
        failure = act.saying(f'Neutron cannot bind it on {port.host}')
        entry.report(BINDING, State.FAILED, failure)
    entry.project_id, entry.hold = port.project_id or None, hold


def note_rebinding(entry: Entry, after: int, act: Act) -> None:
    """The driver says that the binding of that revision has been undone.

    No look could tell, if the port has since been bound just as before.
    """
    hold = entry.hold
    if hold and not hold.over and hold.port.host and after >= hold.bound_at:
        revision = max(hold.port.revision, after + 1)
        unbound = {'revision': revision, 'host': '', 'vif_type': 'unbound'}
        port = hold.port.model_copy(update=unbound)
        entry.hold = hold.model_copy(update={'port': port})
        entry.renew(BINDING, act.saying(_why(port)), None, revision)


def _hold(before: Hold | None, port: Port, needs: Sequence[Need]) -> Hold:
    addressed_at = bound_at = port.revision
    if before and before.port.addressing == port.addressing:
        addressed_at = before.addressed_at
    if before and before.port.binding == port.binding:
        bound_at = before.bound_at
    changes = {About.ADDRESSES: addressed_at, About.BINDING: bound_at}
    return Hold(
        port=port,
        addressed_at=addressed_at,
        bound_at=bound_at,
        wanted={
            need.entity.lower(): max(changes[fact] for fact in need.about)
            for need in needs
        },
        fatal=[need.entity.lower() for need in needs if need.fatal],
    )


def _why(port: Port) -> str:
    return f'bound on {port.host}' if port.is_bound else 'not bound yet'
