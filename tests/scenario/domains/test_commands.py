"""`doctor domain`, run as a user runs it."""

import json

import yaml

from tests.support.commands import run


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


def test_a_domains_name_stands_for_its_fault_but_not_for_a_host(
    make_world, tmp_path
):
    world = make_world()
    world.doctor.start()
    clouds = {'clouds': {'sim': {'auth': world.sim.credentials('admin')}}}
    (path := tmp_path / 'clouds.yaml').write_text(yaml.safe_dump(clouds))
    login = {'OS_CLIENT_CONFIG_FILE': path, 'OS_CLOUD': 'sim'}
    for name, host in ('Rack1', 'compute1'), ('compute3', 'compute2'):
        world.operator.create_domain(name, 'rack', [host])
        world.say('domain.down', domain=name)
        world.wait_for_fault(host, 'awaiting_fence')

    rack = run('doctor', 'fault', 'show', 'rack1', '-fjson', **login)
    namesake = run('doctor', 'fault', 'confirm', 'compute3', **login)

    assert json.loads(rack.stdout)['domain'] == 'Rack1'
    assert namesake.returncode == 1
    assert 'no host or domain with a fault' in namesake.stderr
