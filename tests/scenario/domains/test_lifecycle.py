"""Creating, listing and deleting domains."""

import uuid

import pytest

from doctor.inventory import domains
from tests.support.domains import (
    aggregates_of,
    new_id,
    provider,
    refusal,
)


def test_a_domain_is_an_aggregate_that_comes_and_goes_alone(world, doctor):
    world.cloud.set_aggregates('compute1', [foreign := new_id()], None)

    rack = doctor.create_domain(
        'Rack 1', ' RACK', ['COMPUTE1.example.org', '127.1.0.2', 'compute1']
    )

    assert (rack['kind'], rack['source']) == ('rack', 'doctor')
    assert rack['hosts'] == ['compute1', 'compute2']
    assert aggregates_of(world) == {foreign, rack['id']}
    assert doctor.domain('rack 1') == doctor.domain(rack['id'].upper()) == rack
    with world.doctor.db.read() as connection:
        assert domains.find(connection, ' rACK  1') == 'Rack 1'
        assert domains.hosts_of(connection, 'Rack 1') == rack['hosts']

    doctor.delete_domain('RACK 1')

    assert (aggregates_of(world), aggregates_of(world, 'compute2')) == (
        {foreign},
        set(),
    )
    assert refusal(doctor.domain, 'Rack 1').startswith('404')


@pytest.mark.parametrize(
    'name', ['row 1/rack 2', 'a/hosts/b', '..', '50% ?a=b&c#d', 'ß' * 200]
)
def test_any_name_reaches_its_own_domain(doctor, name):
    doctor.create_domain(name)

    assert doctor.add_to_domain(name, 'compute1')['name'] == name
    assert refusal(doctor.remove_from_domain, name, '..').startswith('404')
    assert doctor.domain(name.upper())['hosts'] == ['compute1']
    doctor.delete_domain(name)
    assert refusal(doctor.domain, name).startswith('404 there is no domain')


def test_a_name_is_taken_in_all_its_spellings(doctor):
    doctor.create_domain('Salle \u00e9st')

    assert refusal(doctor.create_domain, ' SALLE  E\u0301ST ') == (
        "409 there is already a domain called 'Salle \u00e9st'"
    )


@pytest.mark.parametrize(
    ('body', 'cause'),
    [
        ({}, 'give a name'),
        ({'name': ' '}, 'name: must not be empty'),
        ({'name': 'x' * 201}, 'at most 200'),
        ({'name': 'a\0b'}, 'control'),
        ({'name': str(uuid.UUID(int=1))}, 'must not be a UUID'),
        ({'name': 'a', 'kind': 'k' * 33}, 'kind:'),
        ({'name': 'a', 'hosts': 'compute1'}, 'hosts: Input should be a'),
        ({'name': 'a', 'hosts': ['compute1', 'nine']}, "called 'nine'"),
        ({'aggregate': 7}, "Nova has none with the name or id '7'"),
        ({'aggregate': str(uuid.UUID(int=1))}, 'name: required'),
        ({'aggregate': str(uuid.UUID(int=1)), 'name': 'a'}, 'nor any prov'),
        ({'aggregate': 'a', 'hosts': ['compute1']}, 'brings its own'),
    ],
)
def test_a_bad_domain_is_refused_with_its_cause(world, doctor, body, cause):
    reply = world.call('admin', 'POST', '/v1/domains', json=body)

    assert reply.status_code == 400
    assert cause in reply.json()['errors'][0]['detail']
    assert (doctor.domains(), aggregates_of(world)) == ([], set())


def test_the_list_is_paged_and_filtered(world, doctor):
    for name, kind in [('c', 'rack'), ('a', 'rack'), ('b', 'power')]:
        doctor.create_domain(name, kind)

    def names(query):
        reply = world.call('admin', 'GET', f'/v1/domains?{query}')
        return [domain['name'] for domain in reply.json()['domains']]

    assert names('limit=2') == ['a', 'b']
    assert names('limit=2&marker=b') == ['c']
    assert names('kind=Rack') == ['a', 'c']


def test_a_tenant_may_use_no_route(world, doctor):
    doctor.create_domain('rack1')
    tenant = world.client('tenant-a')

    for call, *arguments in [
        (tenant.domains,),
        (tenant.domain, 'rack1'),
        (tenant.create_domain, 'rack2'),
        (tenant.delete_domain, 'rack1'),
        (tenant.add_to_domain, 'rack1', 'compute1'),
        (tenant.remove_from_domain, 'rack1', 'compute1'),
        (tenant.host_domains, 'compute1'),
        (tenant.set_host_domains, 'compute1', [], 1),
    ]:
        assert refusal(call, *arguments).startswith('403')


def test_without_placement_domains_are_shown_but_not_changed(world, doctor):
    rack = doctor.create_domain('rack1', hosts=['compute1'])
    world.sim.intercept_placement(lambda *call: 502)

    for call, *arguments in [
        (doctor.create_domain, 'rack2', 'rack', ['compute2']),
        (doctor.adopt_domain, new_id(), 'rack', 'rack2'),
        (doctor.delete_domain, 'rack1'),
        (doctor.add_to_domain, 'rack1', 'compute2'),
        (doctor.remove_from_domain, 'rack1', 'compute1'),
        (doctor.host_domains, 'compute1'),
        (doctor.set_host_domains, 'compute1', [], 1),
    ]:
        answer = refusal(call, *arguments)
        assert answer.startswith('503 Placement answered 502')
    assert doctor.domains() == [rack]


def test_a_creation_that_is_cut_short_says_what_is_left(world, doctor):
    broken = provider(world, 'compute2').id
    world.sim.intercept_placement(
        lambda method, path, body, proceed: (
            500 if method == 'PUT' and broken in path else proceed()
        )
    )

    answer = refusal(doctor.create_domain, 'a', hosts=['compute1', 'compute2'])

    assert answer.startswith("503 domain 'a' was created, but some")
    assert doctor.domain('a')['hosts'] == ['compute1']
