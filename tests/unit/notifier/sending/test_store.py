from datetime import timedelta

import sqlalchemy as sa

from doctor.notifier.sending import lines
from doctor.notifier.sending.delivery import Attempt, Delivery
from doctor.notifier.sending.store import Result, Store
from doctor.notifier.tables import deliveries
from tests.support.examples import at


def queued(seconds):
    about = 'alarm', 'p', 'p', 'server', None, 'type', 'alarm', 'log://', b''
    return Delivery(str(seconds), *about, at(seconds), at(seconds))


def test_only_what_is_long_overdue_fails_without_an_attempt(db, caplog):
    line = [queued(seconds) for seconds in (0, 1, 70, 71)]
    db.write(lambda tx: lines.add(tx, [[d] for d in line], 'me'))
    last_try = Attempt(at(100), at(100), None, 'no answer')

    store = Store(db, 'me', retry_for=timedelta(seconds=10))
    store.record([Result(line[0], last_try, retry_at=None)])

    query = sa.select(deliveries.c.state, deliveries.c.due_at.is_not(None))
    with db.read() as connection:
        rows = connection.execute(query.order_by('queued_at')).all()
    assert [state for state, _ in rows] == ['failed'] * 2 + ['pending'] * 2
    assert [is_due for _, is_due in rows[2:]] == [True, False]
    assert '1 more have failed behind delivery 0' in caplog.text
