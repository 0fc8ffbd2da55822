"""Fault domains on real Placement, beside Nova and an operator."""

import contextlib
import functools
import uuid

import pytest
from keystoneauth1.identity.generic import Password
from keystoneauth1.session import Session

from doctor.client import Client, ClientError
from tests.contract.clouds import LabCloud
from tests.lab.labtool import deploy
from tests.support.deployment import Threads
from tests.support.domains import Outsider, at_once, new_id, refusal
from tests.support.servers import free_port, scratch_database
from tests.support.waiting import wait_until

pytestmark = pytest.mark.openstack

HOST = 'compute2'
WRITERS = 20


@pytest.fixture(scope='module')
def admin():
    return Session(Password(**LabCloud().credentials('admin')))


@pytest.fixture
def outsider(admin):
    return Outsider(admin)


@pytest.fixture
def provider(outsider):
    provider = outsider.provider(HOST)
    before = outsider.read(provider)
    yield provider
    outsider.edit(provider, remove=outsider.read(provider) - before)


@pytest.fixture
def aggregate(outsider):
    aggregate = outsider.create_aggregate(f'feed-{new_id()}')
    yield aggregate
    outsider.delete_aggregate(aggregate)


@pytest.fixture
def replicas(admin, tmp_path):
    """Clients of two doctor-api that share only the database."""
    account = {'auth_type': 'password', **LabCloud().credentials('doctor')}
    bus = f'doctor-local:///{uuid.uuid4()}'
    with (
        scratch_database(deploy.DATABASE_URL) as database,
        Threads(tmp_path, database, bus) as doctor,
    ):
        doctor.configure(
            service_credentials=account,
            keystone_authtoken=account,
            inspector={'resolve_host_names': False},
            domains={'refresh_interval': 0.5},
        )
        doctor.start('inspector')
        clients = []
        for replica in 'api', 'api.2':
            doctor.configure(api={'bind_port': (port := free_port())})
            doctor.start(replica)
            url = f'http://127.0.0.1:{port}'
            clients.append(Client(admin, api_url=url))
        wait_until(clients[0].hosts, 'the hosts')
        yield clients


def test_twenty_writers_on_one_provider_lose_no_change(
    replicas, outsider, provider, aggregate
):
    doctor = replicas[0]
    before = outsider.read(provider)
    leaving = [
        doctor.create_domain(f'old{n}', hosts=[HOST])['id'] for n in range(5)
    ]
    joining = [
        doctor.create_domain(f'new{n}')['id']
        for n in range(WRITERS - len(leaving))
    ]
    foreign = [new_id() for _ in range(5)]

    def write(number, id):
        client = replicas[number % 2]
        if id in leaving:
            return client.remove_from_domain(id, HOST)
        return client.add_to_domain(id, HOST)

    def as_an_operator():
        return sum(outsider.edit(provider, add=[id]) for id in foreign)

    def as_nova():
        # Nova soon gives up on a busy provider, and only logs it. So
        # a UUID that never arrived is its own doing, and it is asked again.
        while True:
            outsider.act(aggregate, 'add_host', HOST)
            if aggregate['uuid'] in outsider.read(provider):
                return
            outsider.act(aggregate, 'remove_host', HOST)

    ours = [
        functools.partial(write, *each)
        for each in enumerate([*leaving, *joining])
    ]
    lost_races, *_ = at_once([as_an_operator, as_nova, *ours])

    assert lost_races, 'the writers never met'
    others = before | {*foreign, aggregate['uuid']}
    assert outsider.read(provider) == others | set(joining)
    assert {d['id'] for d in doctor.domains() if d['hosts']} == set(joining)

    at_once([functools.partial(doctor.delete_domain, id) for id in joining])

    assert outsider.read(provider) == others


def test_of_those_who_put_with_one_generation_one_wins(
    replicas, outsider, provider
):
    before = outsider.read(provider)
    ids = [replicas[0].create_domain(f'rack{n}')['id'] for n in range(6)]
    read = replicas[0].host_domains(HOST)

    def put(number, id):
        try:
            wish = read | {'domains': [id]}
            replicas[number % 2].set_host_domains(HOST, **wish)
        except ClientError as error:
            return error.status
        return 200

    statuses = at_once([functools.partial(put, *e) for e in enumerate(ids)])

    assert sorted(statuses) == [200] + [409] * 5
    assert outsider.read(provider) == before | {ids[statuses.index(200)]}


def test_an_adopted_domain_follows_nova(
    replicas, outsider, provider, aggregate
):
    doctor, name = replicas[0], aggregate['name']
    outsider.act(aggregate, 'add_host', 'compute1')

    assert doctor.adopt_domain(name.upper(), 'power')['hosts'] == ['compute1']
    assert refusal(doctor.add_to_domain, name, HOST).startswith('400')
    outsider.act(aggregate, 'add_host', HOST)
    outsider.act(aggregate, 'remove_host', 'compute1')
    wait_until(lambda: doctor.domain(name)['hosts'] == [HOST], 'a refresh')

    doctor.delete_domain(name)
    assert aggregate['uuid'] in outsider.read(provider)


@contextlib.contextmanager
def storage_pool(outsider):
    body = {'name': f'pool-{new_id()}'}
    id = outsider.placement('POST', '/resource_providers', body).json()['uuid']
    try:
        outsider.edit(id, add=['MISC_SHARES_VIA_AGGREGATE'], what='traits')
        yield id
    finally:
        outsider.placement('DELETE', f'/resource_providers/{id}')


def test_a_pool_is_no_host_but_is_rid_of_a_deleted_domain(
    replicas, outsider, provider
):
    doctor, shared = replicas[0], new_id()
    with storage_pool(outsider) as pool:
        rack = doctor.create_domain('rack1')
        outsider.edit(pool, add=[shared, rack['id']])
        outsider.edit(provider, add=[shared])

        assert doctor.adopt_domain(shared, 'storage', 'ceph')['hosts'] == [
            HOST
        ]
        doctor.delete_domain('rack1')
        assert outsider.read(pool) == {shared}
