"""What is kept for a project as a whole: its quota and its signing keys."""

from typing import Any

import sqlalchemy as sa

from doctor.core.database import Transaction
from doctor.notifier.sending import signing
from doctor.notifier.tables import projects

KEYS = [projects.c[name] for name in signing.Keys._fields]


def lock(tx: Transaction, project_id: str, **changes: Any) -> sa.Row[Any]:
    """The project's row, made if need be, and held until `tx` ends."""
    update = projects.update().filter_by(project_id=project_id)
    if not tx.changes(
        update.values(version=projects.c.version + 1, **changes)
    ):
        row = {'version': 0, 'secret': signing.new_secret()} | changes
        tx.insert(projects, [row | {'project_id': project_id}])
    return tx.execute(projects.select().filter_by(project_id=project_id)).one()


def keys_of(row: sa.Row[*tuple[Any, ...]]) -> signing.Keys:
    """From a row that has the columns in KEYS."""
    return signing.Keys(row.secret, row.old_secret, row.old_secret_until)
