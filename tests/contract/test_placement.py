import uuid

import pytest

from doctor.drivers.errors import RefusedError
from doctor.drivers.placement import Placement
from tests.contract.clouds import connect

MARKER = str(uuid.uuid4())


@pytest.fixture(scope='module')
def placement(cloud):
    return connect(Placement, cloud.credentials('doctor'))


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
