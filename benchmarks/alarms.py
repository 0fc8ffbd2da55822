"""Alarms, stored as the API stores them, but many in one statement."""

import functools
import uuid

from doctor.core.database import in_chunks
from doctor.notifier import projects, tables
from doctor.notifier.api.alarms import new_row
from doctor.notifier.api.forms import NewAlarm
from tests.support.world import alarm_body


def row(project_id, server_id, url, **fields):
    body = NewAlarm(**alarm_body(url, server_id, **fields))
    return new_row(body, project_id, uuid.UUID(int=1).hex)


def store(db, rows):
    def work(some, tx):
        for project_id in {each['project_id'] for each in some}:
            projects.lock(tx, project_id)
        tx.insert(tables.alarms, some)

    for some in in_chunks(rows, 2000):
        db.write(functools.partial(work, some))


def one_for_each(db, servers, url):
    """Returns the paths at which they will arrive."""
    store(db, [row(s.project_id, s.id, f'{url}/{s.id}') for s in servers])
    return [f'/{server.id}' for server in servers]
