from doctor.core import clock
from doctor.monitor.tables import reports
from tests.support.waiting import wait_until


def test_only_old_reports_are_purged(world):
    old, recent = (world.report('compute9')['id'] for _ in range(2))
    for id, days in [(old, 31), (recent, 29)]:
        aged = reports.update().filter_by(id=id)
        aged = aged.values(received_at=clock.after(-days * 86400))
        world.doctor.db.write(lambda tx, aged=aged: tx.execute(aged))

    world.doctor.restart('monitor')

    wait_until(lambda: len(world.operator.reports()) < 2)
    assert [report['id'] for report in world.operator.reports()] == [recent]
