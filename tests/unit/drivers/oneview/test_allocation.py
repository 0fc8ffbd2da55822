"""Taking and freeing a server, on an appliance of either set of habits."""

from dataclasses import asdict, replace

import pytest

from doctor.drivers.oneview import allocation, errors
from doctor.drivers.oneview.claim import Claim
from doctor.simulator.oneview import Habits

APPLY = ('POST', '/rest/server-profiles')
CONTRARY = Habits(**{name: not v for name, v in asdict(Habits()).items()})


class Rig:
    def __init__(self, oneview):
        self.oneview = oneview
        self.client = oneview.client()
        self.server = oneview.servers[0]
        self.claim = Claim('node-1', self.server)

    def acquire(self):
        template = self.oneview.template
        return allocation.acquire(self.client, self.claim, template)

    def release(self):
        allocation.release(self.client, self.claim)


@pytest.fixture(params=[Habits(), CONTRARY], ids=['usual', 'contrary'])
def rig(request, make_oneview):
    return Rig(make_oneview(habits=request.param))


def test_a_profile_is_applied_once_and_removed_whole(rig):
    oneview = rig.oneview
    oneview.server(rig.server)['powerState'] = 'On'

    uri = rig.acquire()
    assert rig.acquire() == uri == oneview.profile_on(rig.server)
    assert oneview.writes().count(APPLY) == 1
    assert oneview.appliance.profiles[uri]['boot'] == {'manageBoot': True}

    oneview.server(rig.server)['powerState'] = 'On'
    rig.release()
    rig.release()
    assert oneview.profiles() == set()
    assert oneview.server(rig.server)['powerState'] == 'Off'


def test_ids_may_be_typed_in_the_other_case(oneview):
    client, server = oneview.client(), oneview.servers[0]
    claim = Claim('node-1', server.lower())
    kind, _, id = oneview.template.rpartition('/')

    uri = allocation.acquire(client, claim, f'{kind}/{id.upper()}')

    assert uri == oneview.profile_on(server)
    assert allocation.survey(client, [claim])['node-1'].owner == 'ironic'


def test_a_foreign_profile_is_never_touched(rig):
    rig.claim = replace(rig.claim, record='/rest/server-profiles/long-gone')
    theirs = rig.oneview.take(rig.server)

    with pytest.raises(errors.TakenError, match='taken by a OneView user'):
        rig.acquire()
    rig.release()

    assert rig.oneview.writes() == []
    assert rig.oneview.profile_on(rig.server) == theirs


def test_a_lost_race_leaves_only_the_winners_profile(rig):
    oneview = rig.oneview
    with (
        oneview.losing_the_race_for(rig.server),
        pytest.raises(errors.TakenError),
    ):
        rig.acquire()

    assert oneview.profiles() == {oneview.profile_on(rig.server)}
    assert oneview.server(rig.server)['powerState'] == 'On'


@pytest.mark.parametrize('arrives', [True, False])
def test_after_a_lost_answer_it_looks_and_does_not_resend(rig, arrives):
    def drop(method, path, body, proceed):
        if (method, path) != APPLY:
            return proceed()
        if arrives:
            proceed()
        return 504

    with rig.oneview.intercepting(drop):
        if arrives:
            assert rig.acquire() == rig.oneview.profile_on(rig.server)
        else:
            with pytest.raises(errors.NoAnswerError):
                rig.acquire()
    assert rig.oneview.writes() == [APPLY]


def test_a_profile_that_failed_to_apply_is_removed(rig):
    rig.oneview.appliance.fails_next_profile = 'Error'
    with pytest.raises(errors.TaskError):
        rig.acquire()
    assert rig.oneview.profiles() == set()


def test_an_apply_that_was_given_up_is_waited_out_and_removed(rig):
    oneview, patient = rig.oneview, rig.client
    oneview.appliance.holds_tasks = True
    rig.client = oneview.client(task_timeout=0.01)
    with pytest.raises(errors.OneViewError, match='no end of the task'):
        rig.acquire()
    assert allocation.look(patient, rig.claim).owner != 'oneview'

    def finish_once_waited_for(method, path, body, proceed):
        reply = proceed()
        if path in oneview.profiles():
            oneview.appliance.holds_tasks = False
        return reply

    rig.client = patient
    with oneview.intercepting(finish_once_waited_for):
        rig.release()
    assert oneview.profiles() == set()


@pytest.mark.parametrize(
    ('field', 'value', 'complaint'),
    [
        ('serverHardwareTypeUri', 'other', 'another type of hardware'),
        ('enclosureGroupUri', 'other', 'another enclosure group'),
        ('macType', 'Virtual', 'virtual MACs'),
    ],
)
def test_an_unsuitable_template_is_refused(oneview, field, value, complaint):
    oneview.appliance.templates[oneview.template][field] = value
    with pytest.raises(errors.SettingError, match=complaint):
        Rig(oneview).acquire()
    assert oneview.writes() == []


@pytest.mark.parametrize('how', ['look', 'survey'])
def test_our_profile_does_not_seem_foreign_as_it_goes(oneview, how):
    rig = Rig(oneview)
    rig.acquire()

    def remove_between_calls(method, path, body, proceed):
        if path == APPLY[1] and oneview.profile_on(rig.server):
            oneview.free(rig.server)
        return proceed()

    with oneview.intercepting(remove_between_calls):
        if how == 'look':
            holding = allocation.look(rig.client, rig.claim)
        else:
            holding = allocation.survey(rig.client, [rig.claim])['node-1']
    assert holding.owner == 'free'
