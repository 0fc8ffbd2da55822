"""Changing nodes, their ports and their waits."""

import logging
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa

from doctor.core.database import Transaction
from doctor.provisioning.baremetal.forms import (
    NodeForm,
    PortForm,
    VifForm,
    WaitForm,
)
from doctor.provisioning.baremetal.handlers import Outcome
from doctor.provisioning.baremetal.states import Signal, State, advance
from doctor.provisioning.baremetal.tables import nodes, ports, waits
from doctor.provisioning.baremetal.wait import Decision, Wait, tidies_up_after

LOG = logging.getLogger(__name__)

Node = sa.Row[Any]

_SIGNALS = {
    Outcome.WAITING: Signal.WAIT,
    Outcome.DONE: Signal.CONTINUE,
    Outcome.FAILED: Signal.FAIL,
}


def lock(tx: Transaction, node_id: str) -> Node | None:
    query = sa.select(nodes).filter_by(id=node_id).with_for_update()
    return tx.execute(query).first()


def update(tx: Transaction, node_id: str, **values: object) -> None:
    tx.execute(nodes.update().filter_by(id=node_id).values(**values))


def prompt(tx: Transaction, node_id: str, now: datetime) -> None:
    """Have the node looked at, even if a look is under way."""
    prompts = nodes.c.prompts + 1
    update(tx, node_id, look_at=now, heard_at=now, prompts=prompts)


def find_wait(connection: sa.Connection, id: str) -> Wait | None:
    row = connection.execute(sa.select(waits).filter_by(id=id)).first()
    return Wait(**row._asdict()) if row else None


def describe(
    tx: Transaction, node_id: str, form: NodeForm, now: datetime
) -> Node:
    """Store a node as Ironic has it, and return it locked."""
    known = {'name': form.name, 'described_at': now, 'heard_at': now}
    if lock(tx, node_id):
        update(tx, node_id, **known)
    else:  # of two who find it missing, the primary key turns one back
        new = {
            'id': node_id,
            'state': State.ENROLLED,
            'waiting_for': [],
            'reason': 'it has not waited yet',
            'changed_at': now,
            'prompts': 0,
        }
        tx.insert(nodes, [known | new])
    _replace_ports(tx, node_id, form.ports)
    return tx.execute(sa.select(nodes).filter_by(id=node_id)).one()


def begin(
    tx: Transaction,
    node: Node,
    wait_id: str,
    form: WaitForm,
    timeout: float,
    now: datetime,
) -> Wait:
    state = node.state
    # Ironic does one thing to a node at a time, so nobody is left waiting.
    if node.wait_id:
        given_up = Decision(Outcome.FAILED, f'replaced by wait {wait_id}', [])
        state = record(tx, node, given_up, now)
    wait = Wait(
        id=wait_id,
        node_id=node.id,
        operation=form.operation,
        handlers=form.handlers,
        vifs=form.vifs,
        outcome=Outcome.WAITING,
        reason='doctor-provisioning has not looked yet',
        started_at=now,
        deadline=now + timedelta(seconds=timeout),
        ended_at=None,
    )
    tx.insert(waits, [vars(wait)])
    update(
        tx,
        node.id,
        state=advance(state, form.operation, Signal.WAIT),
        waiting_for=wait.handlers,
        reason=wait.reason,
        wait_id=wait.id,
        changed_at=now,
    )
    for port in form.ports:
        if port.vifs:
            _follow(tx, node.id, port.id, port.vifs[-1])
    prompt(tx, node.id, now)
    return wait


def record(
    tx: Transaction, node: Node, decision: Decision, now: datetime
) -> State:
    """Store a decision about the open wait of a locked node."""
    signal, reason = _SIGNALS[decision.outcome], decision.reason
    if signal is Signal.CONTINUE and (failure := _standing_failure(tx, node)):
        signal, reason = Signal.FAIL, failure.reason
    state = advance(node.state, signal)
    over = decision.outcome is not Outcome.WAITING
    tx.execute(
        waits.update()
        .filter_by(id=node.wait_id)
        .values(
            outcome=decision.outcome,
            reason=decision.reason,
            ended_at=now if over else None,
        )
    )
    update(
        tx,
        node.id,
        state=state,
        waiting_for=decision.waiting_for,
        reason=reason,
        wait_id=None if over else node.wait_id,
        changed_at=now if over else node.changed_at,
    )
    if over:
        failed = decision.outcome is Outcome.FAILED
        level = logging.WARNING if failed else logging.INFO
        tx.after_commit(
            lambda: LOG.log(level, 'Node %s is %s: %s', node.id, state, reason)
        )
    return state


def _standing_failure(tx: Transaction, node: Node) -> Wait | None:
    """The failed wait that the node's open one only tidies up after."""
    query = sa.select(waits).filter_by(node_id=node.id)
    rows = tx.execute(query.order_by(waits.c.started_at.desc()).limit(2))
    latest = [Wait(**row._asdict()) for row in rows]
    return latest[1] if len(latest) == 2 and tidies_up_after(*latest) else None


def _replace_ports(
    tx: Transaction, node_id: str, given: Sequence[PortForm]
) -> None:
    """Those that stay keep their network status."""
    own = ports.c.node_id == node_id
    stored = {r.id: r for r in tx.execute(sa.select(ports).where(own))}
    for port in given:
        facts = {'kind': port.kind, 'mac_address': port.mac_address}
        if (row := stored.pop(port.id, None)) is None:
            tx.insert(ports, [{'node_id': node_id, 'id': port.id, **facts}])
        elif (row.kind, row.mac_address) != (port.kind, port.mac_address):
            tx.changes(
                ports.update().where(own).filter_by(id=port.id), **facts
            )
    if stored:
        tx.execute(ports.delete().where(own, ports.c.id.in_(stored)))


def _follow(tx: Transaction, node_id: str, port_id: str, vif: VifForm) -> None:
    """One MAC serves several Neutron ports; the status is the latest one's."""
    tx.execute(
        ports.update()
        .filter_by(node_id=node_id, id=port_id)
        .where(ports.c.vif_id.is_distinct_from(vif.id))
        .values(
            vif_id=vif.id,
            network=vif.network,
            network_status=None,
            network_status_at=None,
        )
    )
