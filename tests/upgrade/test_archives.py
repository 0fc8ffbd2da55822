"""What any release has stored opens whole in this one."""

import pytest

from doctor.core import clock, migrations
from tests.support import archive
from tests.support.waiting import wait_until
from tests.upgrade.restored import Restored, aged


def as_far_as(old, new):
    """`new`, without the fields that it has gained."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {k: as_far_as(old[k], new[k]) for k in old.keys() & new.keys()}
    if isinstance(old, list) and isinstance(new, list):
        return [*map(as_far_as, old, new), *new[len(old) :]]
    return new


def test_todays_schema_is_archived():
    assert archive.PATHS[-1].stem == migrations.versions()[0]


@pytest.mark.parametrize('path', archive.PATHS, ids=lambda path: path.stem)
def test_it_answers_as_it_did(path, database_url, tmp_path, monkeypatch):
    with Restored(tmp_path, database_url, path) as world:
        old = world.archive
        world.upgrade()
        assert world.counts() == {n: len(old.rows[n]) for n in old.rows}

        # Some answers depend on the day, as whether an old secret still signs.
        monkeypatch.setattr(clock, 'now', lambda: old.made_at)
        world.doctor.configure(**archive.KEEP_ALL)
        world.doctor.start('api')
        for (user, route), answer in old.answers.items():
            now = world.call(user, 'GET', route).json()
            assert as_far_as(answer, now) == answer, route


@pytest.mark.parametrize('path', archive.PATHS, ids=lambda path: path.stem)
def test_what_was_under_way_goes_on(path, database_url, tmp_path):
    with aged(tmp_path, database_url, days=0, path=path) as world:
        world.upgrade()
        deliveries = world.archive.rows['deliveries']
        (owed,) = (d['id'] for d in deliveries if d['state'] == 'pending')
        # The report that waits is as old as the archive.
        world.doctor.configure(inspector={'expire_after': 0})

        world.doctor.start('api', 'monitor', 'inspector', 'notifier')

        wait_until(lambda: world.operator.faults(host='compute2', open=True))
        wait_until(lambda: owed in [w.id for w in world.receiver.webhooks])
        assert world.report('compute2', 'up')['outcome'] == 'accepted'
