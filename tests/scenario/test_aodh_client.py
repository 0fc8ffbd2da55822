"""The real client of Aodh, against Doctor."""

from tests.support import aodh_script
from tests.support.alarm_api import users
from tests.support.deployment import BIN


def test_every_command_prints_what_it_should(world_on_each_database):
    world = world_on_each_database
    database = world.doctor.settings['database']['connection']
    program = BIN / 'aodh' if database.startswith('sqlite') else None

    printed = aodh_script.run(world.sim.credentials, program=program)

    assert printed == aodh_script.EXPECTED


def test_the_client_keeps_the_forms_that_it_cannot_create(idle):
    (a,) = users(idle, 'tenant-a')
    aodh = aodh_script.connect(idle.sim.credentials('tenant-a'), 'public')
    form = {
        'type': 'notification',
        'notification_rule': {'event_type': 'port.*', 'query': []},
        'resource_id': aodh_script.SERVER,
    }
    id = a('POST', '/alarms', {'name': 'link'} | form)['alarm_id']

    # As `alarm update --severity critical --event-type x` calls it.
    aodh.alarm.update(
        id, {'severity': 'critical', 'event_rule': {'event_type': 'x'}}
    )

    (alarm,) = aodh.alarm.list()
    assert alarm.items() >= (form | {'severity': 'critical'}).items()
