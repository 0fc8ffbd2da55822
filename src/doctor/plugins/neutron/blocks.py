"""Doctor's one block on a port, in Neutron's database."""

import threading
from collections.abc import Collection
from typing import Any

import sqlalchemy as sa
from neutron.db import provisioning_blocks
from neutron.db.models.provisioning_block import ProvisioningBlock
from neutron.db.models_v2 import Port
from neutron_lib import context as contexts
from neutron_lib.callbacks import resources
from neutron_lib.db import api as db_api
from neutron_lib.db.standard_attr import StandardAttribute

ENTITY = 'doctor'
IS_HELD = sa.exists().where(
    ProvisioningBlock.standard_attr_id == Port.standard_attr_id,
    ProvisioningBlock.entity == ENTITY,
)
_SECOND_CHANCE_DELAY = 1

_table = ProvisioningBlock.__table__


def put_on(context: Any, port_id: str) -> None:
    """In the caller's transaction.

    Neutron's own function would trust a block that it sees, although a release
    may have removed it since this transaction's snapshot.
    """
    row = take_off(context, port_id)
    context.session.execute(
        _table.insert().values(standard_attr_id=row, entity=ENTITY)
    )


def take_off(context: Any, port_id: str) -> int:
    """In the caller's transaction, silently. Returns the port's row."""
    query = sa.select(Port.standard_attr_id, IS_HELD).where(Port.id == port_id)
    row, held = context.session.execute(query).one()
    if held:  # deleting nothing would lock a gap that other ports need
        _delete(context, row)
    return int(row)


def held_port_ids() -> list[str]:
    context = contexts.get_admin_context()
    with db_api.CONTEXT_READER.using(context):
        return list(context.session.scalars(sa.select(Port.id).where(IS_HELD)))


def release(port_id: str, revision: int | None) -> int | None:
    """Lift the block, unless the port has changed since `revision`.

    Returns the revision at which the port is known to be free, if it is.
    """
    current, free = db_api.retry_db_errors(_unblock)(port_id, revision)
    # Also if the block had gone: the last attempt may have died in between.
    if free and current is not None and revision in (None, current):
        _complete(port_id)
    return (revision if current is None else current) if free else None


def complete_again_soon(revisions: dict[str, int]) -> None:
    """Two that finish at once may each still see the other's block."""

    def again() -> None:
        for port_id in _unchanged(revisions):
            _complete(port_id)

    if revisions:
        threading.Timer(_SECOND_CHANCE_DELAY, again).start()


def _unblock(port_id: str, revision: int | None) -> tuple[int | None, bool]:
    context = contexts.get_admin_context()
    with db_api.CONTEXT_WRITER.using(context):
        # Locked, so that a new binding comes wholly before or after.
        port = context.session.execute(
            _revisions([port_id]).with_for_update()
        ).first()
        if port is None:
            return None, True
        if revision in (None, port.revision_number):
            _delete(context, port.standard_attr_id)
            return port.revision_number, True
        held = sa.select(Port.id).where(Port.id == port_id, IS_HELD)
        return port.revision_number, not context.session.scalar(held)


def _unchanged(revisions: dict[str, int]) -> list[str]:
    """A port that has been ACTIVE meanwhile may be DOWN for good reason."""
    context = contexts.get_admin_context()
    with db_api.CONTEXT_READER.using(context):
        rows = context.session.execute(_revisions(revisions))
        return [r.id for r in rows if r.revision_number == revisions[r.id]]


def _revisions(port_ids: Collection[str]) -> Any:
    return (
        sa.select(
            Port.id, Port.standard_attr_id, StandardAttribute.revision_number
        )
        .join(StandardAttribute, StandardAttribute.id == Port.standard_attr_id)
        .where(Port.id.in_(list(port_ids)))
    )


def _delete(context: Any, row: int) -> None:
    context.session.execute(
        _table.delete().filter_by(standard_attr_id=row, entity=ENTITY)
    )


def _complete(port_id: str) -> None:
    # Under a name that has no block, lest it lift one that was put on since.
    provisioning_blocks.provisioning_complete(
        contexts.get_admin_context(), port_id, resources.PORT, f'{ENTITY}-done'
    )
