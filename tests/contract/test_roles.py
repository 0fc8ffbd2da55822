import pytest

from doctor.drivers.errors import RefusedError
from doctor.drivers.keystone import Keystone
from tests.contract.clouds import connect


@pytest.fixture(scope='module')
def keystone(cloud):
    return connect(Keystone, cloud.credentials('doctor'))


def test_a_role_is_held_on_some_projects_only(cloud, keystone):
    tenant = cloud.project_id('tenant-a')

    assert keystone.is_held(keystone.role_id('Member'), tenant)
    assert keystone.is_held(keystone.role_id('reader'), tenant)
    assert not keystone.is_held(keystone.role_id('service'), tenant)


def test_a_misspelt_role_is_not_taken_for_one_that_nobody_holds(keystone):
    with pytest.raises(RefusedError, match="no role called 'membre'"):
        keystone.role_id('membre')


def test_the_catalog_gives_public_urls(keystone):
    assert keystone.public_url('compute').startswith('http://127.0.0.1:')
    assert keystone.public_url('teleportation') is None
