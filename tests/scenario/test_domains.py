"""Operators manage fault domains. One Doctor serves all of these tests."""

import functools
import json
import uuid

import pytest
import yaml

from doctor.inventory import domains
from tests.scenario.test_command_line import run
from tests.support import servers
from tests.support.deployment import Threads
from tests.support.domains import Outsider, at_once, new_id, refusal
from tests.support.world import World

SHARING = 'MISC_SHARES_VIA_AGGREGATE'


@pytest.fixture(scope='module')
def shared_world(tmp_path_factory):
    folder = tmp_path_factory.mktemp('domains')
    with servers.database('sqlite', folder) as url:
        doctor = Threads(folder, url, f'doctor-local:///{uuid.uuid4()}')
        with World(doctor, servers_per_host=0) as world:
            # So all that a test sees stored was stored by the API.
            doctor.configure(domains={'refresh_interval': 3600})
            doctor.start('api', 'inspector')
            yield world


@pytest.fixture
def world(shared_world):
    world = shared_world
    yield world
    world.sim.intercept_placement(None)
    for domain in world.operator.domains():
        world.operator.delete_domain(domain['id'])
    for aggregate in world.sim.aggregates.all():
        world.sim.aggregates.delete(aggregate.id)
    for service in world.cloud.services():
        generation = service.provider.generation
        world.sim.aggregates.set_traits(service.host, [], generation)
        world.cloud.set_aggregates(service.host, [], None)


@pytest.fixture
def doctor(world):
    return world.operator


@pytest.fixture
def outsider(world):
    return Outsider(world.login('admin'))


def provider(world, host='compute1'):
    return world.cloud.service(host).provider


def on(world, host='compute1'):
    return set(provider(world, host).aggregates)


def writes(world):
    return [c for c in world.sim.placement_calls if c.method != 'GET']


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


def test_a_domain_is_an_aggregate_that_comes_and_goes_alone(world, doctor):
    world.cloud.set_aggregates('compute1', [foreign := new_id()], None)

    rack = doctor.create_domain(
        'Rack 1', ' RACK', ['COMPUTE1.sim.example', '127.1.0.2', 'compute1']
    )

    assert (rack['kind'], rack['source']) == ('rack', 'doctor')
    assert rack['hosts'] == ['compute1', 'compute2']
    assert on(world) == {foreign, rack['id']}
    assert doctor.domain('rack 1') == doctor.domain(rack['id'].upper()) == rack
    with world.doctor.db.read() as connection:
        assert domains.find(connection, ' rACK  1') == 'Rack 1'
        assert domains.hosts_of(connection, 'Rack 1') == rack['hosts']

    doctor.delete_domain('RACK 1')

    assert (on(world), on(world, 'compute2')) == ({foreign}, set())
    assert refusal(doctor.domain, 'Rack 1').startswith('404')


def test_adding_or_removing_twice_writes_once(world, doctor):
    doctor.create_domain('rack1')
    world.sim.placement_calls.clear()

    for _ in range(2):
        added = doctor.add_to_domain('rack1', 'Compute3')
        assert added['hosts'] == ['compute3']
    for _ in range(2):
        assert doctor.remove_from_domain('rack1', 'compute3')['hosts'] == []

    assert len(writes(world)) == 2
    assert on(world, 'compute3') == set()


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
    assert (doctor.domains(), on(world)) == ([], set())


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
    assert (writes(world), on(world)) == ([], {east['uuid']})


def test_a_bare_aggregate_is_adopted_by_its_uuid(world, doctor):
    world.cloud.set_aggregates('compute1', [id := new_id()], None)

    pool = doctor.adopt_domain(id, 'storage', name='pool')

    assert (pool['source'], pool['hosts']) == ('placement', ['compute1'])
    assert 'resource provider aggregate set' in refusal(
        doctor.add_to_domain, 'pool', 'compute2'
    )
    doctor.delete_domain('pool')
    assert on(world) == {id}


def test_an_ambiguous_aggregate_is_not_guessed(doctor, outsider):
    first = outsider.create_aggregate('rack')
    outsider.create_aggregate('RACK')
    outsider.create_aggregate(str(first['id']))

    assert 'give the UUID' in refusal(doctor.adopt_domain, 'Rack')
    assert 'give the UUID' in refusal(doctor.adopt_domain, str(first['id']))
    assert doctor.adopt_domain('rack')['id'] == first['uuid']


def test_what_was_read_of_a_host_can_be_changed_and_put_back(world, doctor):
    add_foreign(world)
    foreign = on(world)
    doctor.create_domain('old', hosts=['compute1'])
    new = doctor.create_domain('new')
    generation = provider(world).generation

    read = doctor.host_domains('compute1.sim.example')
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
    assert on(world) == foreign | {new['id']}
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
    assert len(on(world) - {rack['id']}) == len(on(world)) == 1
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
    assert (on(world), len(doctor.domains())) == (set(), 1)


def test_twenty_writers_all_succeed(world, doctor):
    ids = [doctor.create_domain(f'rack{n}')['id'] for n in range(20)]

    at_once(
        [functools.partial(doctor.add_to_domain, id, 'compute1') for id in ids]
    )

    assert on(world) == set(ids)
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
    assert on(world) == set()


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


def test_the_commands(world, outsider, tmp_path):
    clouds = {'clouds': {'sim': {'auth': world.sim.credentials('admin')}}}
    (path := tmp_path / 'clouds.yaml').write_text(yaml.safe_dump(clouds))
    outsider.create_aggregate('east')

    def domain(*words):
        return run(
            'doctor',
            'domain',
            *words,
            OS_CLIENT_CONFIG_FILE=path,
            OS_CLOUD='sim',
        )

    def shown(*words):
        return json.loads(domain(*words, '-f', 'json').stdout)

    made = shown('create', 'a/1', '--host', 'compute1, compute2')
    assert made['hosts'] == ['compute1', 'compute2']
    assert shown('remove', 'A/1', 'compute1', 'compute2')['hosts'] == []
    partly = domain('add', 'a/1', 'compute3,nine', 'compute1')
    assert partly.returncode == 1
    assert "'nine'; not done for nine, compute1" in partly.stderr
    assert shown('show', 'a/1')['hosts'] == ['compute3']
    assert shown('adopt', 'east', '--kind', 'Power')['kind'] == 'power'
    assert domain('delete', 'a/1').returncode == 0
    assert [row['name'] for row in shown('list')] == ['east']
