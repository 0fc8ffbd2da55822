"""The pause and the brake as stored. Every change is logged and told."""

import logging
import uuid
from datetime import datetime
from typing import Literal

import sqlalchemy as sa

from doctor.core import clock
from doctor.core.bus import Outbox
from doctor.core.database import Transaction
from doctor.inspector.actions.brake import Controls
from doctor.inspector.actions.tables import controls, log
from doctor.messages import FaultChanged, Notice, Notices

LOG = logging.getLogger(__name__)

Change = Literal['paused', 'resumed', 'braked', 'released']

_READ = sa.select(*(controls.c[field] for field in Controls._fields))
_LOCK = controls.update().values(version=controls.c.version + 1)


def read(connection: sa.Connection) -> Controls:
    return Controls(*connection.execute(_READ).one())


def lock(tx: Transaction) -> Controls:
    """Take it after any fault and lease."""
    tx.execute(_LOCK)
    return read(tx.connection)


def change(
    tx: Transaction, outbox: Outbox, what: Change, who: str, detail: str
) -> None:
    now = clock.now()
    is_pause = what in ('paused', 'resumed')
    since: datetime | None = now if what in ('paused', 'braked') else None
    column = controls.c.paused_at if is_pause else controls.c.braked_at
    tx.execute(controls.update().values({column: since}))
    entry = {'at': now, 'what': what, 'who': who, 'detail': detail}
    tx.insert(log, [entry | {'id': str(uuid.uuid4())}])
    notice = Notice(
        type=f'doctor.host.actions.{what}',
        resource_id='pause' if is_pause else 'brake',
        traits={'by': who, 'detail': detail},
        trouble='begins' if since else 'ends',
    )
    outbox.send(tx, Notices(notices=[notice]), FaultChanged(host=''))
    tx.after_commit(
        lambda: LOG.warning('Actions are %s by %s: %r', what, who, detail)
    )
