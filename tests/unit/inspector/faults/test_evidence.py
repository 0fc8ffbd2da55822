"""Unreachable is not dead: the pure rules, under any order of news."""

import collections
from dataclasses import replace
from datetime import timedelta

from hypothesis import given, settings
from hypothesis import strategies as st

from doctor.drivers.nova import ComputeService
from doctor.inspector.faults import evidence, voices
from doctor.inspector.faults.fault import ForceDown, Signal, State
from doctor.inspector.recovery import service_record
from doctor.inspector.recovery.host_plan import Action, Outlook, Rules, decide
from doctor.inventory.subjects import Subject
from doctor.messages import Reported
from tests.support.examples import at

RULES = Rules(True, timedelta(seconds=10), timedelta(seconds=300))


class Story:
    """One fault, driven as the inspector drives it. Each act takes 4 s."""

    def __init__(self, **testimony):
        self.seconds = 0
        self.service = ComputeService(
            'id', 'h', False, False, None, True, at(0)
        )
        self.testimony = {voices.Voice(w): t for w, t in testimony.items()}
        self.fault = None
        self.report('a', down=True)
        self.look()

    def tick(self, seconds=4):
        self.seconds += seconds
        return at(self.seconds)

    def report(self, witness, down, fenced=False, late_by=0):
        now = self.tick()
        report = Reported(
            report_id='r',
            subject=Subject(host='h'),
            witness=witness,
            status='down' if down else 'up',
            fenced=fenced,
            received_at=now - timedelta(seconds=late_by),
        )
        fault, voice = self.fault, voices.Voice(witness)
        if not fault or fault.state is State.RESTORING:
            opens = evidence.opens_a_fault(report, self.testimony, fault)
            fault = evidence.opened('f', report, fault) if opens else None
        if fault:
            self.fault = evidence.reported(
                fault, report, self.testimony, now, timedelta()
            )
        own = self.testimony.get(voice, voices.Testimony())
        self.testimony[voice] = own.with_report(report)

    def confirm(self):
        self.fault = evidence.confirmed(self.fault, 'op', '', self.tick())

    def clear(self):
        self.fault = evidence.cleared(self.fault, 'op', '', self.tick())

    def touch(self, **flags):
        """A heartbeat, or with flags a write. Doctor has yet to see it."""
        self.service = replace(self.service, updated_at=self.tick(), **flags)

    def look(self):
        now = at(self.seconds)
        self.fault = service_record.observed(self.fault, self.service, now)

    def next_action(self):
        if self.service:
            self.look()
        return decide(
            self.fault, self.service, Outlook(), RULES, at(self.seconds)
        ).action

    def step(self, answered=True):
        now, action = self.tick(), self.next_action()
        if action in (Action.FORCE_DOWN, Action.LIFT):
            self._write(action is Action.FORCE_DOWN, answered)
        elif action is Action.WELCOME_BACK:
            self.fault = self.fault.after(Signal.IS_BACK, now, '', '')
        elif action is Action.CLOSE:
            self.fault = self.fault.after(Signal.ENDED, now, '', '')
        return action

    def _write(self, forced_down, answered):
        intent = ForceDown.ASKED if forced_down else ForceDown.LIFTING
        self.fault = replace(self.fault, force_down=intent)
        self.touch(forced_down=forced_down)
        if answered:
            reply = replace(self.service, updated_at=at(self.seconds + 0.5))
            self.fault = service_record.written(
                self.fault, reply, at(self.seconds)
            )
        elif forced_down:
            until = at(self.seconds + 20)
            self.fault = replace(self.fault, force_may_land_until=until)


NEWS = ['down', 'fenced', 'fenced', 'up', 'confirm', 'clear']
NOVA = ['beat', 'beat', 'disable', 'step', 'step', 'step', 'step', 'lost']
ACTS = st.sampled_from(NEWS + NOVA)


@settings(max_examples=500)
@given(
    st.lists(
        st.tuples(ACTS, st.sampled_from('ab'), st.sampled_from([0, 0, 9])),
        min_size=30,
    )
)
def test_the_promises_hold_in_any_order(acts):
    story, last = Story(), collections.defaultdict(lambda: -99)
    for act, witness, late_by in acts:
        happened_at = story.seconds + 4
        if act in ('down', 'fenced', 'up'):
            story.report(witness, act != 'up', act == 'fenced', late_by)
            happened_at -= late_by
        elif act in ('confirm', 'clear'):
            if story.fault.state is State.RESTORING:
                continue  # the API refuses
            getattr(story, act)()
        elif act == 'beat':
            story.touch()
        elif act == 'disable':
            story.touch(disabled=not story.service.disabled)
            story.look()  # two unseen writes could cancel out
        else:
            action = story.step(answered=act == 'step')
            proof = max(last['fenced'], last['confirm'])
            if action in (Action.FORCE_DOWN, Action.SURVEY):
                assert proof > max(last['up'], last['clear'])
                # A write can hide a heartbeat, but not a host that goes on.
                assert proof > last['beat'] or happened_at - last['beat'] >= 15
            if action is Action.WELCOME_BACK:
                assert last['beat'] > last['confirm']
                assert at(last['beat']) > story.fault.fenced_at
        last[act] = max(last[act], happened_at)
        if story.fault.state is State.CLEARED:
            assert not story.service.forced_down
            break


def test_doctors_own_write_is_no_heartbeat():
    story = Story()
    story.confirm()
    story.step()

    assert story.next_action() is Action.SURVEY


def test_heartbeats_that_a_lost_answer_hid_are_waited_for():
    story = Story()
    story.confirm()
    story.step(answered=False)
    story.tick(300)
    story.touch()

    assert story.next_action() is Action.HOLD
    story.touch()
    story.look()
    assert story.fault.state is State.RECOVERING


def test_a_fence_that_the_last_fault_already_had_is_doubted():
    story = Story(b=voices.Testimony(down_at=at(-100)))

    story.report('b', down=True, fenced=True)

    assert story.next_action() is Action.HOLD


def test_an_up_that_a_later_down_overtook_still_voids_the_proof():
    story = Story()
    story.report('a', down=True, fenced=True)
    story.report('a', down=True)

    story.report('a', down=False, late_by=6)

    assert story.fault.state is State.AWAITING_FENCE


def test_a_fence_that_a_later_down_overtook_still_counts():
    story = Story()
    story.report('a', down=True)

    story.report('a', down=True, fenced=True, late_by=6)

    assert story.next_action() is Action.FORCE_DOWN


def test_a_second_fence_outlives_a_heartbeat_that_came_before_it():
    story = Story()
    story.confirm()
    story.touch()
    story.confirm()
    story.tick(15)

    assert story.next_action() is Action.FORCE_DOWN


def test_a_monitor_that_keeps_fencing_a_live_host_gets_nowhere():
    story = Story()
    story.confirm()
    for _ in range(10):
        story.touch()
        story.report('a', down=True, fenced=True)
        assert story.next_action() is Action.HOLD


def test_a_force_down_that_never_landed_is_not_claimed_later():
    story = Story()
    story.fault = replace(
        story.fault, force_down=ForceDown.ASKED, force_may_land_until=at(20)
    )
    story.tick(20)
    story.look()

    story.touch(forced_down=True)
    story.look()

    assert story.fault.force_down is ForceDown.NONE


def test_a_fence_that_arrives_after_a_later_up_proves_nothing():
    story = Story()
    story.report('b', down=False)

    story.report('a', down=True, fenced=True, late_by=6)

    assert story.fault.state is State.AWAITING_FENCE
    assert story.fault.notes[-1].step == 'proof_refused'


def test_an_up_that_arrives_after_a_later_fence_voids_nothing():
    story = Story()
    story.confirm()

    story.report('a', down=False, late_by=6)

    assert story.next_action() is Action.FORCE_DOWN


def test_after_a_false_fence_the_next_must_outlast_a_heartbeat():
    story = Story()
    story.confirm()
    story.touch()
    story.look()

    story.confirm()

    assert story.next_action() is Action.HOLD
    story.tick(15)
    assert story.next_action() is Action.FORCE_DOWN


def test_an_old_heartbeat_brings_no_host_back():
    story = Story()
    story.confirm()
    story.step()
    story.touch()
    story.look()
    story.tick(600)

    story.clear()

    assert story.next_action() is Action.HOLD
    story.touch()
    assert story.next_action() is Action.WELCOME_BACK


def test_a_host_that_was_removed_from_nova_ends_its_fault():
    story = Story()
    story.service = None
    assert story.next_action() is Action.CLOSE
