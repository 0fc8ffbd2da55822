"""Changing a domain's hosts, and a host's domains."""

import functools

import pytest

from tests.support.domains import (
    aggregates_of,
    at_once,
    new_id,
    placement_writes,
    provider,
    refusal,
)

SHARING = 'MISC_SHARES_VIA_AGGREGATE'


def before_each_write(world, meddle):
    def hook(method, path, body, proceed):
        if method == 'PUT':
            meddle()
        return proceed()

    world.sim.intercept_placement(hook)


def add_foreign(world):
    now = provider(world)
    ids = [*now.aggregates, new_id()]
    world.cloud.set_aggregates('compute1', ids, now.generation)


def test_adding_or_removing_twice_writes_once(world, doctor):
    doctor.create_domain('rack1')
    world.sim.placement_calls.clear()

    for _ in range(2):
        added = doctor.add_to_domain('rack1', 'Compute3')
        assert added['hosts'] == ['compute3']
    for _ in range(2):
        assert doctor.remove_from_domain('rack1', 'compute3')['hosts'] == []

    assert len(placement_writes(world)) == 2
    assert aggregates_of(world, 'compute3') == set()


def test_what_was_read_of_a_host_can_be_changed_and_put_back(world, doctor):
    add_foreign(world)
    foreign = aggregates_of(world)
    doctor.create_domain('old', hosts=['compute1'])
    new = doctor.create_domain('new')
    generation = provider(world).generation

    read = doctor.host_domains('compute1.example.org')
    assert read == {
        'domains': ['old'],
        'resource_provider_generation': generation,
    }
    assert doctor.set_host_domains('compute1', **read) == read
    put = doctor.set_host_domains('COMPUTE1', **read | {'domains': ['NEW']})

    assert put == {
        'domains': ['new'],
        'resource_provider_generation': generation + 1,
    }
    assert aggregates_of(world) == foreign | {new['id']}
    assert [d['hosts'] for d in doctor.domains()] == [['compute1'], []]


@pytest.mark.parametrize('overtaken', ['before the call', 'during the call'])
def test_a_stale_generation_changes_nothing(world, doctor, overtaken):
    rack = doctor.create_domain('rack1')
    wish = doctor.host_domains('compute1') | {'domains': ['rack1']}
    if overtaken == 'before the call':
        add_foreign(world)
    else:
        before_each_write(world, lambda: add_foreign(world))

    answer = refusal(doctor.set_host_domains, 'compute1', **wish)

    assert answer.startswith('409 resource_provider_generation')
    assert (
        len(aggregates_of(world) - {rack['id']})
        == len(aggregates_of(world))
        == 1
    )
    assert doctor.domain('rack1')['hosts'] == []


@pytest.mark.parametrize(
    ('host', 'names', 'generation', 'start'),
    [
        ('compute9', [], 1, '404 Nova has no compute host'),
        ('compute1', ['rack9'], 1, "400 domains: there is no domain 'rack9'"),
        ('compute1', ['rack1', 'RACK1'], 1, '400 domains: one is named twice'),
        ('compute1', [], None, '400 resource_provider_generation'),
        ('compute1', [], True, '400 resource_provider_generation'),
    ],
)
def test_a_bad_put_is_refused(doctor, host, names, generation, start):
    doctor.create_domain('rack1')

    answer = refusal(doctor.set_host_domains, host, names, generation)

    assert answer.startswith(start)


def test_a_sharing_provider_is_never_added(world, doctor, outsider):
    doctor.create_domain('rack1')
    outsider.edit(provider(world).id, add=[SHARING], what='traits')
    wish = doctor.host_domains('compute1') | {'domains': ['rack1']}

    assert SHARING in refusal(doctor.add_to_domain, 'rack1', 'compute1')
    assert SHARING in refusal(doctor.set_host_domains, 'compute1', **wish)
    assert SHARING in refusal(doctor.create_domain, 'b', hosts=['compute1'])
    assert (aggregates_of(world), len(doctor.domains())) == (set(), 1)


def test_twenty_writers_all_succeed(world, doctor):
    ids = [doctor.create_domain(f'rack{n}')['id'] for n in range(20)]

    at_once(
        [functools.partial(doctor.add_to_domain, id, 'compute1') for id in ids]
    )

    assert aggregates_of(world) == set(ids)
    assert [d['hosts'] for d in doctor.domains()] == [['compute1']] * 20


def test_a_host_added_to_a_domain_that_is_deleted_meanwhile_is_taken_off(
    world, doctor
):
    doctor.create_domain('rack1')

    def delete():
        world.sim.intercept_placement(None)
        doctor.delete_domain('rack1')

    before_each_write(world, delete)

    assert 'was deleted' in refusal(doctor.add_to_domain, 'rack1', 'compute1')
    assert aggregates_of(world) == set()
