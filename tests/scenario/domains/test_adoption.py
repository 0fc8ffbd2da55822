"""Domains on aggregates that belong to others."""

from tests.support.domains import (
    aggregates_of,
    new_id,
    placement_writes,
    refusal,
)


def test_novas_aggregate_is_adopted_and_never_written(world, doctor, outsider):
    east = outsider.create_aggregate('East')
    outsider.act(east, 'add_host', 'compute1')
    world.sim.placement_calls.clear()

    for key in 'east', str(east['id']), east['uuid'].upper():
        domain = doctor.adopt_domain(key, 'power')
        assert (domain['id'], domain['name']) == (east['uuid'], 'East')
        assert (domain['source'], domain['hosts']) == ('nova', ['compute1'])
        doctor.delete_domain('east')

    doctor.adopt_domain('East')
    read = doctor.host_domains('compute1')
    assert read['domains'] == ['East']
    for attempt in [
        refusal(doctor.add_to_domain, 'east', 'compute2'),
        refusal(doctor.remove_from_domain, 'east', 'compute1'),
        refusal(doctor.set_host_domains, 'compute1', **read | {'domains': []}),
    ]:
        assert attempt.startswith('400')
        assert 'openstack aggregate add host' in attempt
    assert 'is already the domain' in refusal(
        doctor.adopt_domain, 'East', name='again'
    )
    assert (placement_writes(world), aggregates_of(world)) == (
        [],
        {east['uuid']},
    )


def test_a_bare_aggregate_is_adopted_by_its_uuid(world, doctor):
    world.cloud.set_aggregates('compute1', [id := new_id()], None)

    pool = doctor.adopt_domain(id, 'storage', name='pool')

    assert (pool['source'], pool['hosts']) == ('placement', ['compute1'])
    assert 'resource provider aggregate set' in refusal(
        doctor.add_to_domain, 'pool', 'compute2'
    )
    doctor.delete_domain('pool')
    assert aggregates_of(world) == {id}


def test_an_ambiguous_aggregate_is_not_guessed(doctor, outsider):
    first = outsider.create_aggregate('rack')
    outsider.create_aggregate('RACK')
    outsider.create_aggregate(str(first['id']))

    assert 'give the UUID' in refusal(doctor.adopt_domain, 'Rack')
    assert 'give the UUID' in refusal(doctor.adopt_domain, str(first['id']))
    assert doctor.adopt_domain('rack')['id'] == first['uuid']
