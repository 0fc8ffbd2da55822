from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa

from doctor.core import clock
from doctor.core.leases import LeaseLostError, Leases, leases, missing
from doctor.core.runtime import running
from tests.support.waiting import wait_until


def test_one_of_many_gets_a_lease(db):
    rivals = [Leases(db) for _ in range(6)]

    with ThreadPoolExecutor(6) as pool:
        won = list(pool.map(lambda rival: rival.acquire('x'), rivals))

    assert won.count(True) == 1
    assert [rival.acquire('x') for rival in rivals] == won


def test_a_lease_that_ran_out_is_taken_and_its_holder_finds_out(db):
    frozen, successor = Leases(db), Leases(db)
    frozen.acquire('x')
    db.write(lambda tx: frozen.check(tx, 'x'))
    expiry = leases.update().values(expires_at=clock.after(-1))
    db.write(lambda tx: tx.execute(expiry))

    assert successor.acquire('x')

    with pytest.raises(LeaseLostError):
        db.write(lambda tx: frozen.check(tx, 'x'))
    frozen.release('x')
    assert not frozen.acquire('x')


def test_a_lease_is_renewed_also_after_a_time_with_none(db, monkeypatch):
    monkeypatch.setattr('doctor.core.leases.LEASE_SECONDS', 0.2)
    holder = Leases(db)

    def expiry():
        with db.read() as connection:
            return connection.scalar(sa.select(leases.c.expires_at))

    with running([holder]):
        holder.acquire('x')
        holder.release('x')
        wait_until(lambda: not holder._may_hold_any)
        holder.acquire('y')
        later = clock.after(0.5)

        wait_until(lambda: expiry() > later)


def test_a_missing_lease_is_a_sign(db):
    def is_missing():
        return db.peek(f'SELECT {db.as_sql(missing("x").exists())}')[0]

    assert is_missing()
    Leases(db).acquire('x')
    assert not is_missing()


def test_stopping_hands_leases_over_at_once(db):
    first = Leases(db)
    first.acquire('x')

    first.stop()

    assert Leases(db).acquire('x')
