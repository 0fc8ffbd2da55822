import uuid

import pytest
from keystoneauth1.identity.generic import Password
from keystoneauth1.session import Session

from doctor.drivers.errors import RefusedError
from doctor.drivers.nova.aggregates import NovaAggregate, NovaAggregates
from doctor.drivers.placement import Placement, Provider
from tests.contract.clouds import connect
from tests.support.domains import Outsider, new_id

MARKER = str(uuid.uuid4())


@pytest.fixture(scope='module')
def placement(cloud):
    return connect(Placement, cloud.credentials('doctor'))


@pytest.fixture(scope='module')
def outsider(cloud):
    return Outsider(Session(Password(**cloud.credentials('admin'))))


@pytest.fixture
def path(provider_id):
    return f'/resource_providers/{provider_id}/aggregates'


@pytest.fixture
def provider_id(cloud, placement):
    provider_id = placement.find_provider(cloud.hypervisor)
    yield provider_id
    left = placement.get_aggregates(provider_id)
    placement.replace_aggregates(
        provider_id, left.ids - {MARKER}, left.generation
    )


@pytest.mark.parametrize('name', ['compute', 'compute30'])
def test_only_the_exact_name_finds_a_provider(placement, name):
    assert placement.find_provider(name) is None


def test_replacing_aggregates_raises_the_generation(placement, provider_id):
    before = placement.get_aggregates(provider_id)

    after = placement.replace_aggregates(
        provider_id, before.ids | {MARKER}, before.generation
    )

    assert after.ids == before.ids | {MARKER}
    assert after.generation == before.generation + 1
    assert placement.get_aggregates(provider_id) == after


def test_a_stale_generation_changes_nothing(placement, provider_id):
    stale = placement.get_aggregates(provider_id)
    placement.replace_aggregates(provider_id, stale.ids, stale.generation)

    with pytest.raises(RefusedError, match='generation') as refusal:
        placement.replace_aggregates(
            provider_id, stale.ids | {MARKER}, stale.generation
        )

    assert refusal.value.status == 409
    assert placement.get_aggregates(provider_id).ids == stale.ids


def test_an_unknown_provider_is_refused(placement):
    with pytest.raises(RefusedError) as refusal:
        placement.get_aggregates(str(uuid.uuid4()))

    assert refusal.value.status == 404


def test_a_tenant_is_refused(cloud):
    placement = connect(Placement, cloud.credentials('tenant-a'))

    with pytest.raises(RefusedError) as refusal:
        placement.find_provider(cloud.hypervisor)

    assert refusal.value.status == 403


def test_a_write_that_changes_nothing_raises_the_generation_too(
    placement, provider_id
):
    before = placement.get_aggregates(provider_id)

    after = placement.replace_aggregates(
        provider_id, before.ids, before.generation
    )

    assert after.generation == before.generation + 1


@pytest.mark.parametrize('version', ['1.1', '1.18'])
def test_before_1_19_a_bare_list_is_written_unseen(
    placement, outsider, provider_id, path, version
):
    before = placement.get_aggregates(provider_id)
    ids = [*before.ids, MARKER]

    written = outsider.placement('PUT', path, ids, version).json()
    read = outsider.placement('GET', path, version=version).json()

    for body in written, read:
        assert list(body) == ['aggregates']
        assert sorted(body['aggregates']) == sorted(ids)
    # So a writer who read before it is not stopped from undoing it.
    after = placement.replace_aggregates(
        provider_id, before.ids, before.generation
    )
    assert after.ids == before.ids


@pytest.mark.parametrize(
    ('version', 'body', 'status'),
    [
        (None, [], 404),
        ('1.0', [], 404),
        ('1.40', [], 406),
        ('one', [], 400),
        ('1.18', {'aggregates': [], 'resource_provider_generation': 1}, 400),
        ('1.18', [str(uuid.UUID(int=1))] * 2, 400),
        ('1.18', ['rack1'], 400),
        ('1.19', [], 400),
        ('1.19', {'aggregates': []}, 400),
        ('latest', [], 400),
    ],
)
def test_each_version_takes_only_its_own_form(
    outsider, path, version, body, status
):
    assert outsider.placement('PUT', path, body, version).status_code == status


@pytest.mark.parametrize(
    ('version', 'code'),
    [('1.22', None), ('1.23', 'placement.concurrent_update')],
)
def test_a_conflict_has_a_code_from_1_23(outsider, path, version, code):
    body = outsider.placement('GET', path).json()
    body['resource_provider_generation'] += 1

    reply = outsider.placement('PUT', path, body, version)

    assert reply.status_code == 409
    assert reply.json()['errors'][0].get('code') == code
    assert reply.headers['OpenStack-API-Version'] == f'placement {version}'


def test_members_are_listed(cloud, placement, outsider, provider_id):
    assert placement.list_members(MARKER) == []

    outsider.edit(provider_id, add=[MARKER])

    member = Provider(provider_id, cloud.hypervisor)
    assert placement.list_members(MARKER) == [member]


@pytest.mark.parametrize(
    ('version', 'query', 'outcome'),
    [
        ('1.2', 'member_of={own}', 400),
        ('1.3', 'member_of=in:{own},{other}', 'listed'),
        ('1.3', 'member_of={own},{other}', 400),
        ('1.23', 'member_of={own}&member_of={other}', 400),
        ('1.24', 'member_of={own}&member_of={other}', 'left out'),
        ('1.31', 'member_of=!{own}', 400),
        ('1.32', 'member_of=!{other}', 'listed'),
        ('1.32', 'member_of=!in:{own},{other}', 'left out'),
        ('1.32', 'member_of=in:{own},!{other}', 400),
    ],
)
def test_member_of(outsider, provider_id, version, query, outcome):
    outsider.edit(provider_id, add=[MARKER])
    query = query.format(own=MARKER, other=new_id())

    reply = outsider.placement(
        'GET', f'/resource_providers?{query}', version=version
    )

    listed = 'listed' if provider_id in reply.text else 'left out'
    assert (listed if reply.ok else reply.status_code) == outcome


def test_a_sharing_provider_is_told_by_its_trait(
    placement, outsider, provider_id
):
    trait = ['MISC_SHARES_VIA_AGGREGATE']
    before = placement.get_aggregates(provider_id)
    assert not placement.is_sharing(provider_id)

    outsider.edit(provider_id, add=trait, what='traits')
    try:
        assert placement.is_sharing(provider_id)
        after = placement.get_aggregates(provider_id)
        assert after.generation == before.generation + 1
    finally:
        outsider.edit(provider_id, remove=trait, what='traits')


def test_nova_mirrors_its_aggregate_and_keeps_the_others(
    cloud, outsider, provider_id
):
    nova = connect(NovaAggregates, cloud.credentials('doctor'))
    outsider.edit(provider_id, add=[MARKER])
    before = outsider.read(provider_id)
    made = outsider.create_aggregate(name := f'contract-{new_id()}')
    try:
        outsider.act(made, 'add_host', cloud.host)

        assert outsider.read(provider_id) == before | {made['uuid']}
        assert (
            NovaAggregate(made['id'], made['uuid'], name, {cloud.host})
            in nova.list_all()
        )
    finally:
        outsider.delete_aggregate(made)
    assert outsider.read(provider_id) == before
    assert name not in [aggregate.name for aggregate in nova.list_all()]


def test_a_tenant_is_not_shown_novas_aggregates(cloud):
    nova = connect(NovaAggregates, cloud.credentials('tenant-a'))

    with pytest.raises(RefusedError) as refusal:
        nova.list_all()

    assert refusal.value.status == 403
