"""What keeps a fault that ended long ago from being purged."""

import pytest
import sqlalchemy as sa

from doctor.core import clock
from doctor.inspector import purging
from doctor.inspector.evacuation.tables import evacuations
from doctor.inspector.links.tables import marks
from doctor.inspector.tables import faults
from doctor.notifier.tables import deliveries
from tests.upgrade.restored import aged

DAY = 86400
# Each is given a fault of a host that was evacuated, and one in a domain's.
GUARDS = {
    'an evacuation is overdue': lambda alone, part: (
        evacuations.update().filter_by(fault_id=alone).values(stage='overdue'),
        alone,
    ),
    'a webhook is owed': lambda alone, part: (
        deliveries.update().filter_by(fault_id=alone).values(state='pending'),
        alone,
    ),
    'a port is marked': lambda alone, part: (
        marks.update().filter_by(state='marked').values(fault_id=alone),
        alone,
    ),
    'its fence counts': lambda alone, part: (
        faults.update().filter_by(id=alone).values(fenced_at=clock.now()),
        alone,
    ),
    'its family lives': lambda alone, part: (
        faults.update().filter_by(scope='domain').values(closed_at=None),
        part,
    ),
}


@pytest.mark.parametrize('guard', GUARDS)
def test_a_fault_stays_while(guard, tmp_path):
    with aged(tmp_path, f'sqlite:///{tmp_path}/db', days=100) as world:
        db, stored = world.doctor.db, world.archive.rows['faults']
        (alone,) = (f['id'] for f in stored if f['host'] == 'compute1')
        (part,) = (f['id'] for f in stored if f['host'] == 'compute3')
        change, kept = GUARDS[guard](alone, part)
        db.write(lambda tx: tx.execute(change))

        purge, *_ = purging.purges(fences_count_since=clock.after(-DAY))
        while purge.step(db, clock.after(-90 * DAY)) is not None:
            pass

        with db.read() as connection:
            left = set(connection.scalars(sa.select(faults.c.id)))
        assert left & {alone, part} == {kept}
