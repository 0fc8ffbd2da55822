"""Whose a server is, and what a node says of it."""

import pytest

from doctor.drivers.oneview.claim import Claim, template_of
from doctor.drivers.oneview.errors import SettingError
from doctor.drivers.oneview.model import Profile, Server
from doctor.drivers.oneview.ownership import holding_of

SERVER = '/rest/server-hardware/A1'
OURS, THEIRS = '/rest/server-profiles/a1', '/rest/server-profiles/b2'


@pytest.mark.parametrize(
    ('applied', 'state', 'record', 'named', 'dynamic', 'owner'),
    [
        (None, 'NoProfileApplied', None, None, True, 'free'),
        (None, 'NoProfileApplied', OURS, None, True, 'free'),
        (OURS, 'ProfileApplied', OURS, None, True, 'ironic'),
        (OURS, 'ProfileApplied', OURS.upper(), None, True, 'ironic'),
        (OURS, 'ProfileApplied', None, OURS, True, 'ironic'),  # a crash
        (THEIRS, 'ProfileApplied', None, None, True, 'oneview'),
        (THEIRS, 'ProfileApplied', OURS, None, True, 'oneview'),
        (THEIRS, 'ProfileApplied', None, OURS, True, 'oneview'),
        (OURS, 'ProfileApplied', None, None, False, 'ironic'),  # permanent
        (THEIRS, 'ProfileApplied', OURS, None, False, 'oneview'),
        (None, 'ApplyingProfile', None, None, True, 'unsettled'),
        (None, 'UpdatingFirmware', None, None, True, 'unsettled'),
    ],
)
def test_the_owner(applied, state, record, named, dynamic, owner):
    claim = Claim('node', SERVER, record, dynamic)
    server = Server(SERVER, 'bay 1', applied, state, 'Off')
    named = named and Profile(named, claim.profile_name, SERVER)

    assert holding_of(claim, server, named).owner == owner


@pytest.mark.parametrize(
    'text',
    ['A1', f' {SERVER}/ ', SERVER[1:], f'https://oneview.example{SERVER}'],
)
def test_a_server_may_be_named_in_several_ways(text):
    assert Claim.of('node', {'server_hardware_uri': text}).server_uri == SERVER


@pytest.mark.parametrize(
    ('flag', 'dynamic'),
    [
        (True, True),
        ('True', True),
        (' yes', True),
        ('0', False),
        (None, False),
    ],
)
def test_the_flag_is_read_as_typed(flag, dynamic):
    info = {'server_hardware_uri': SERVER, 'dynamic_allocation': flag}
    assert Claim.of('node', info).dynamic is dynamic


@pytest.mark.parametrize(
    ('key', 'value'),
    [
        ('server_hardware_uri', None),
        ('server_hardware_uri', OURS),
        ('server_hardware_uri', f'{SERVER}/../../users'),
        ('applied_server_profile_uri', SERVER),
        ('dynamic_allocation', 'perhaps'),
    ],
)
def test_a_bad_setting_is_named(key, value):
    with pytest.raises(SettingError, match=f'driver_info/{key} must be'):
        Claim.of('node', {'server_hardware_uri': SERVER, key: value})


def test_the_template_is_among_the_capabilities():
    uri = '/rest/server-profile-templates/t'
    for capabilities in (
        f'boot_mode:uefi, server_profile_template_uri: https://ov:443{uri}',
        {'server_profile_template_uri': 't'},
    ):
        assert template_of({'capabilities': capabilities}) == uri
    with pytest.raises(SettingError, match='server_profile_template_uri'):
        template_of({'capabilities': 'boot_mode:uefi'})
