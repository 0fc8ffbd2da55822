from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from doctor.drivers.bmc import Power
from doctor.inspector.actions.brake import Limits
from doctor.inspector.faults.fault import Fault, State
from doctor.inspector.fencing import plan
from doctor.inspector.fencing.case import Case, Rules
from doctor.inventory.subjects import Rule, Subject


def span(seconds):
    return timedelta(seconds=seconds)


def at(seconds):
    return datetime(2030, 1, 1, tzinfo=UTC) + span(seconds)


RULES = Rules(
    witnesses=2,
    fence_delay=span(3),
    evidence_lifetime=span(120),
    await_heartbeat=True,
    deadline=span(60),
    retry_interval=span(5),
    boot_timeout=span(900),
    heartbeat_interval=span(10),
    dry_run=False,
)


class Host:
    """It is reported at 0 s."""

    def __init__(self, last_beat=-20):
        down = 'id', 'h', 'down', Rule(), Subject(host='h'), at(0), at(0)
        beat = {'alive_at': at(last_beat), 'service_updated_at': at(last_beat)}
        self.fault = Fault(*down, State.AWAITING_FENCE, '', **beat)

    def step(
        self, now, power=Power.ON, said=0, read_at=None, mismatch=None, **case
    ):
        seen = plan.Observation(
            at(read_at or now), span(10), power, None, mismatch
        )
        witnesses = dict.fromkeys('ab', at(said))
        self.fault, command = plan.step(
            self.fault, seen, Case(witnesses, **case), RULES, at(now)
        )
        return command

    def cuts(self, seconds, **how):
        return [now for now in seconds if self.step(now, **how)]


def test_the_evidence_must_last_and_commands_repeat_until_the_deadline():
    host = Host()
    assert host.cuts(range(100)) == list(range(3, 64, 5))
    steps = [note.step for note in host.fault.notes]
    assert steps.count('fence_failed') == 1


def test_a_heartbeat_gets_its_chance():
    assert Host(last_beat=-1).cuts(range(15)) == [14]


def test_a_moment_of_doubt_starts_the_delay_afresh():
    host = Host()
    assert host.cuts([0, 1, 2]) == []
    assert host.step(3, answered=['probe:control1']) is None
    assert host.fault.reason.endswith('it still answers probe:control1')
    assert host.cuts(range(4, 9)) == [7]


def test_after_a_sign_of_life_the_witnesses_must_speak_again():
    host = Host(last_beat=1)
    assert host.cuts(range(2, 60)) == []
    assert host.cuts(range(60, 65), said=59) == [63]


@pytest.mark.parametrize('earlier', [2, 100], ids=['begun', 'given up'])
def test_a_relapse_inherits_nothing_from_an_earlier_attempt(earlier):
    host = Host()
    host.cuts(range(earlier))
    # A fault that is withdrawn is not watched, so no step saw this.
    host.fault = replace(host.fault, alive_at=at(110))
    assert host.cuts(range(200, 205), said=200) == [203]


def test_a_distrusted_bmc_does_not_use_up_the_deadline():
    host = Host()
    assert host.cuts(range(4)) == [3]
    assert host.cuts(range(4, 100), mismatch='another serial') == []
    assert host.cuts(range(100, 105)) == [103]


def test_a_hold_does_not_use_up_the_deadline():
    host = Host()
    assert host.cuts(range(4)) == [3]
    assert host.cuts(range(4, 100), hold='paused') == []
    assert host.cuts([100]) == [100]


def test_off_is_no_proof_while_heartbeats_come():
    host = Host(last_beat=1)
    host.step(2, Power.OFF)
    assert host.fault.state is State.AWAITING_FENCE
    host.step(17, Power.OFF)
    assert (host.fault.state, host.fault.fenced_at) == (State.FENCED, at(17))


def test_a_command_on_its_way_is_watched_though_the_fault_is_withdrawn():
    host = Host()
    assert host.cuts(range(4)) == [3]
    host.fault = replace(host.fault, state=State.RECOVERING, withdrawn=True)
    assert host.step(4) is None
    host.step(5, Power.OFF)
    assert host.fault.state is State.FENCED


def test_a_reading_from_before_a_proof_does_not_void_it():
    host = Host()
    host.fault = replace(host.fault, state=State.FENCED, fenced_at=at(5))
    host.step(6, read_at=4)
    assert host.fault.state is State.FENCED
    host.step(7)
    assert host.fault.state is State.AWAITING_FENCE


def test_off_is_no_proof_while_a_power_on_may_land():
    host = Host()
    host.step(1, Power.OFF)
    host.fault = plan.power_on_asked(host.fault, 'admin', 'mended', at(2))
    assert host.cuts(range(3, 73), power=Power.OFF) == list(range(3, 59, 5))
    assert host.fault.state is State.AWAITING_FENCE
    host.cuts([73, 74], power=Power.OFF)
    assert host.fault.state is State.FENCED


def test_a_host_that_never_starts_is_cut_again_after_its_time():
    host = Host()
    host.step(1, Power.OFF)
    host.step(10)
    assert host.cuts(range(905, 915), said=900) == [913]


@pytest.mark.parametrize(
    ('count', 'share', 'hosts', 'limit'),
    [(3, 0.5, 1, 1), (3, 0.5, 3, 2), (3, 0.5, 99, 3), (50, 0.07, 100, 7)],
)
def test_the_lower_limit_counts(count, share, hosts, limit):
    assert Limits(count, share).among(hosts) == limit
