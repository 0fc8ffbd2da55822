"""Stories in rounds: who answers, and what the monitor makes of it."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from doctor.monitor.probes.findings import UP, About, Finding
from doctor.monitor.probes.plan import Plan, Round, Target
from doctor.monitor.probes.sight import Limits
from doctor.monitor.probes.watch import Watch

NETWORKS = ('mgmt', 'storage')
LIMITS = Limits(
    misses=3, blind_share=0.5, recovery_rounds=8, decisive_rounds=6
)
BLIND = {('mgmt', 'down'), ('storage', 'down')}
SEES = {('mgmt', 'up'), ('storage', 'up')}


def paths(hosts, networks=NETWORKS):
    """Hosts have names of one letter, and `R` is the reference."""
    return {Target(f'{h}.{n}', 0) for h in hosts for n in networks}


class Cloud:
    def __init__(self, hosts, reference=False, last_words=(), **limits):
        def on_each(host):
            return {n: frozenset(paths(host, [n])) for n in NETWORKS}

        references = on_each('R') if reference else {}
        self.plan = Plan({host: on_each(host) for host in hosts}, references)
        self.said = dict(last_words)
        self.findings = {}
        self.watch = Watch(NETWORKS, LIMITS._replace(**limits), self.said)

    def run(self, rounds, lost=(), unsent=frozenset()):
        """The news, as pairs of a host or network and its status."""
        news = []
        answered = set(self.plan.targets).difference(lost, unsent)
        for _ in range(rounds):
            round = Round(self.plan, answered, unsent)
            self.findings = self.watch.observe(round)
            for about, finding in self.findings.items():
                if not finding.repeats(self.said.get(about, UP)):
                    self.said[about] = finding
                    news.append((about.host or about.network, finding.status))
        return news


@pytest.mark.parametrize('hosts', ['a', 'ab', 'abc', 'abcdefgh'])
def test_a_host_is_down_at_its_third_miss_and_up_at_its_first_answer(hosts):
    cloud = Cloud(hosts)
    assert cloud.run(2, paths('a')) + cloud.run(1) == []
    assert cloud.run(2, paths('a')) == []
    assert cloud.run(1, paths('a')) == [('a', 'down')]
    assert cloud.run(1) == [('a', 'up')]


def test_silence_on_one_network_stays_a_suspicion():
    cloud = Cloud('abc')
    assert cloud.run(50, paths('a', ['storage'])) == [('a', 'suspected')]
    assert cloud.said[About('a')].remark == 'silent on storage'
    assert cloud.run(3, paths('a')) == [('a', 'down')]


def test_a_host_that_goes_or_comes_within_a_round_is_never_suspected():
    cloud = Cloud('abc')
    half = paths('a', ['storage'])
    news = cloud.run(1, half) + cloud.run(5, paths('a'))
    news += cloud.run(2, half) + cloud.run(1)
    assert news == [('a', 'down'), ('a', 'up')]


def test_a_host_that_comes_back_on_one_network_is_only_suspected():
    cloud = Cloud('abc')
    cloud.run(3, paths('a'))
    assert cloud.run(3, paths('a', ['storage'])) == [('a', 'suspected')]


def test_lasting_silence_on_a_decisive_network_is_down():
    cloud = Cloud('abcde', decisive_networks=frozenset(['mgmt']))
    lost = paths('a', ['mgmt']) | paths('b', ['storage'])
    assert cloud.run(8, lost) == [('a', 'suspected'), ('b', 'suspected')]
    assert cloud.run(1, lost) == [('a', 'down')]
    assert cloud.run(50, lost) == []


def test_blind_time_does_not_count_towards_a_decisive_silence():
    cloud = Cloud('abcde', decisive_networks=frozenset(['mgmt']))
    cloud.run(3, paths('a', ['mgmt']))
    assert cloud.run(50, paths('abcde', ['mgmt'])) == [('mgmt', 'down')]
    assert cloud.run(9, paths('a', ['mgmt'])) == [('mgmt', 'up')]
    assert cloud.run(6, paths('a', ['mgmt'])) == [('a', 'down')]


@given(
    hosts=st.integers(2, 12),
    reference=st.booleans(),
    misses=st.integers(2, 5),
    start=st.integers(0, 26),
    length=st.integers(1, 200),
)
@settings(max_examples=300)
def test_a_cut_of_the_monitor_blames_nobody_whenever_it_begins_and_ends(
    hosts, reference, misses, start, length
):
    cloud = Cloud('abcdefghijkl'[:hosts], reference, misses=misses)
    targets, cut = cloud.plan.targets, range(start, start + length)
    news = []
    for first in range(0, cut.stop, len(targets)):
        lost = [t for n, t in enumerate(targets, first) if n in cut]
        news += cloud.run(1, lost)
    news += cloud.run(20)
    assert set(news) <= BLIND | SEES
    assert {finding.status for finding in cloud.findings.values()} == {'up'}


def test_hosts_that_are_slow_to_return_after_blindness_are_not_blamed():
    cloud = Cloud('abcde')
    assert set(cloud.run(3, paths('abcde'))) == BLIND
    assert cloud.run(7, paths('ab')) == []
    assert set(cloud.run(2, paths('a'))) == SEES | {('a', 'down')}


def test_losing_most_hosts_at_once_is_blindness_and_losing_half_is_not():
    assert set(Cloud('abc', reference=True).run(20, paths('ab'))) == BLIND
    both = [('a', 'down'), ('b', 'down')]
    assert Cloud('abcd').run(20, paths('ab')) == both
    trusting = Cloud('abc', reference=True, blind_share=1)
    assert trusting.run(20, paths('ab')) == both


def test_hosts_that_were_already_down_neither_make_nor_hide_blindness():
    cloud = Cloud('abcdefg')
    for dead in 'a', 'ab', 'abc', 'abcd':
        assert cloud.run(3, paths(dead)) == [(dead[-1], 'down')]
    assert set(cloud.run(9, paths('abcdef'))) == BLIND
    assert About('a') not in cloud.findings  # not repeated, nor taken back


@pytest.mark.parametrize('hosts', ['a', 'ab'])
def test_a_reference_tells_the_last_hosts_death_from_a_cut(hosts):
    def with_one_left():
        cloud = Cloud(hosts, reference=True)
        cloud.run(3, paths('b'))
        return cloud

    assert with_one_left().run(9, paths('ab')) == [('a', 'down')]
    assert set(with_one_left().run(9, paths('abR'))) == BLIND


def test_without_a_reference_the_last_of_several_hosts_is_not_blamed():
    cloud = Cloud('ab')
    cloud.run(3, paths('b'))
    assert set(cloud.run(9, paths('ab'))) == BLIND


def test_a_cut_does_not_blame_the_only_host_of_a_network():
    cloud = Cloud('abc')
    for host in 'bc':
        del cloud.plan.hosts[host]['storage']
    assert set(cloud.run(9, paths('abc'))) == BLIND


def test_blind_on_one_network_it_can_only_suspect_on_the_other():
    cloud = Cloud('abc')
    storage = paths('abc', ['storage'])
    assert cloud.run(9, storage) == [('storage', 'down')]
    assert cloud.run(9, storage | paths('a')) == [('a', 'suspected')]
    assert 'cannot see storage' in cloud.said[About('a')].remark
    assert cloud.run(9, paths('a')) == [('storage', 'up'), ('a', 'down')]


def test_blindness_takes_nothing_back_but_an_answer_does():
    cloud = Cloud('abcde')
    cloud.run(3, paths('a') | paths('b', ['storage']))
    storage = paths('abcde', ['storage'])
    assert cloud.run(9, storage | paths('a')) == [('storage', 'down')]
    assert cloud.run(9, storage) == [('a', 'up')]


def test_probes_that_could_not_be_sent_are_no_misses():
    assert Cloud('abc').run(9, unsent=paths('a')) == []
    assert set(Cloud('abc').run(9, unsent=paths('abc'))) == BLIND


def test_it_goes_on_from_its_last_words():
    last_words = {About(h): Finding('down', NETWORKS) for h in 'abcx'}
    last_words[About(network='storage')] = Finding('down')
    last_words[About(network='removed')] = Finding('down')
    cloud = Cloud('abc', last_words=last_words)
    assert cloud.run(20, paths('ab')) == [
        ('removed', 'up'),
        ('c', 'up'),
        ('storage', 'up'),
    ]
    assert cloud.findings[About('a')].status == 'down'


def test_misses_at_an_old_address_do_not_count_at_the_new_one():
    cloud = Cloud('abc')
    cloud.run(2, paths('a'))
    moved = {n: frozenset(paths('z', [n])) for n in NETWORKS}
    cloud.plan = Plan({**cloud.plan.hosts, 'a': moved})
    assert cloud.run(2, paths('z')) == []
    assert cloud.run(1, paths('z')) == [('a', 'down')]


def test_an_address_has_longer_for_its_first_answer():
    cloud = Cloud('abcde', grace_rounds=5)
    assert cloud.run(7, paths('ab')) == []
    assert cloud.run(1, paths('a')) == [('a', 'down')]
    assert cloud.run(3, paths('ab')) == [('b', 'down')]


def test_a_reference_that_answers_every_other_probe_is_blindness():
    # As a router does that limits its replies. No host can be judged then.
    cloud = Cloud('abc', reference=True)
    news = []
    for _ in range(10):
        news += cloud.run(1, paths('aR')) + cloud.run(1, paths('a'))
    assert set(news) == BLIND


def test_a_reference_that_misses_now_and_then_hides_no_death():
    cloud = Cloud('abc', reference=True)
    news = []
    for _ in range(20):
        news += cloud.run(1, paths('aR')) + cloud.run(2, paths('a'))
    assert news == [('a', 'down')]
