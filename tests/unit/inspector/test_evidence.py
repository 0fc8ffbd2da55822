"""Unreachable is not dead: the pure rules, under any order of news."""

import collections
from dataclasses import replace
from datetime import timedelta

from hypothesis import given, settings
from hypothesis import strategies as st

from doctor.drivers.nova import ComputeService
from doctor.inspector import evidence
from doctor.inspector.fault import ForceDown, Signal, State
from doctor.inspector.host_plan import Action, Rules, decide
from doctor.messages import HostReported
from tests.support.examples import at

RULES = Rules(True, timedelta(seconds=10), timedelta(seconds=300))


class Story:
    """One fault, driven as the inspector drives it. Each act takes 4 s."""

    def __init__(self):
        self.seconds = 0
        self.service = ComputeService(
            'id', 'h', False, False, None, True, at(0)
        )
        self.testimony = {}
        self.fault = None
        self.report('a', down=True)
        self.look()

    def tick(self, seconds=4):
        self.seconds += seconds
        return at(self.seconds)

    def report(self, witness, down, fenced=False, late_by=0):
        now = self.tick()
        report = HostReported(
            report_id='r',
            host='h',
            witness=witness,
            down=down,
            fenced=fenced,
            received_at=now - timedelta(seconds=late_by),
        )
        fault = self.fault or evidence.opened('f', report, None)
        self.fault = evidence.reported(
            fault, report, self.testimony.values(), now
        )
        self.testimony[witness] = evidence.Testimony(
            witness, down, report.received_at
        )

    def confirm(self):
        self.fault = evidence.confirmed(self.fault, 'op', '', self.tick())

    def clear(self):
        self.fault = evidence.cleared(self.fault, 'op', '', self.tick())

    def touch(self, **flags):
        """A heartbeat, or with flags a write; Doctor sees it at once."""
        self.service = replace(self.service, updated_at=self.tick(), **flags)
        self.look()

    def look(self):
        self.fault = evidence.observed(
            self.fault, self.service, at(self.seconds)
        )

    def next_action(self):
        return decide(
            self.fault, self.service, (), RULES, at(self.seconds)
        ).action

    def step(self):
        now, action = self.tick(), self.next_action()
        if action in (Action.FORCE_DOWN, Action.LIFT):
            self.fault = replace(self.fault, force_down=ForceDown.ASKED)
            self.touch(forced_down=action is Action.FORCE_DOWN)
        elif action is Action.WELCOME_BACK:
            self.fault = self.fault.after(Signal.IS_BACK, now, '', '')
        elif action is Action.CLOSE:
            self.fault = self.fault.after(Signal.ENDED, now, '', '')
        return action


NEWS = ['down', 'fenced', 'up', 'confirm', 'clear']
NOVA = ['beat', 'beat', 'disable', 'force', 'step', 'step', 'step']


@settings(max_examples=400)
@given(
    st.lists(
        st.tuples(st.sampled_from(NEWS + NOVA), st.sampled_from('ab')),
        min_size=20,
    )
)
def test_the_promises_hold_in_any_order(acts):
    story, last = Story(), collections.defaultdict(lambda: -1)
    forced_by = None
    for turn, (act, witness) in enumerate(acts):
        if act in NEWS and story.fault.state is State.RESTORING:
            continue  # it would be a new fault's
        if act in ('down', 'fenced', 'up'):
            story.report(witness, act != 'up', fenced=act == 'fenced')
        elif act in ('confirm', 'clear'):
            getattr(story, act)()
        elif act == 'beat':
            story.touch()
        elif act == 'disable':
            story.touch(disabled=not story.service.disabled)
        elif act == 'force':
            story.touch(forced_down=not story.service.forced_down)
            forced_by = 'operator' if story.service.forced_down else None
        else:
            action = story.step()
            proof = max(last['fenced'], last['confirm'])
            if action in (Action.FORCE_DOWN, Action.SURVEY):
                assert proof > max(last['up'], last['beat'], last['clear'])
            if action is Action.WELCOME_BACK:
                assert last['beat'] > max(proof, last['down'])
            if action is Action.LIFT:
                assert forced_by == 'doctor'
            if action in (Action.FORCE_DOWN, Action.LIFT):
                forced_by = 'doctor' if action is Action.FORCE_DOWN else None
        last[act] = turn
        if story.fault.state is State.CLEARED:
            assert forced_by != 'doctor'
            break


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

    story.confirm()

    assert story.next_action() is Action.HOLD
    story.tick(15)
    assert story.next_action() is Action.FORCE_DOWN


def test_an_old_heartbeat_brings_no_host_back():
    story = Story()
    story.confirm()
    story.step()
    story.touch()
    story.tick(600)

    story.clear()

    assert story.next_action() is Action.HOLD
    story.touch()
    assert story.next_action() is Action.WELCOME_BACK


def test_a_host_that_was_removed_from_nova_ends_its_fault():
    story = Story()
    story.service = None
    assert story.next_action() is Action.CLOSE
