"""HPE's own SDK works on the simulated appliance."""

import pytest
from hpeOneView.exceptions import HPEOneViewException, HPEOneViewTaskError
from hpeOneView.oneview_client import OneViewClient

from doctor.simulator.oneview import Habits
from tests.support.oneview import OneView


def log_in(oneview, password=OneView.password):
    return OneViewClient(
        {
            'ip': oneview.url.removeprefix('https://'),
            'api_version': 2400,
            'ssl_certificate': oneview.ca_file,
            'timeout': 30,
            'credentials': {
                'userName': oneview.username,
                'password': password,
            },
        }
    )


@pytest.mark.parametrize('other_way', [False, True])
def test_the_sdk_takes_powers_and_frees_a_server(tmp_path, other_way):
    habits = Habits(
        task_in_location=not other_way, last_page_names_itself=other_way
    )
    with OneView(tmp_path, servers=7, page_size=3, habits=habits) as oneview:
        sdk = log_in(oneview)
        listed = sdk.server_hardware.get_all()
        assert [server['uri'] for server in listed] == oneview.servers
        server = sdk.server_hardware.get_by_name('frame1, bay 5')
        template = sdk.server_profile_templates.get_by_uri(oneview.template)
        draft = template.get_new_profile() | {
            'serverHardwareUri': oneview.servers[4]
        }

        profile = sdk.server_profiles.create(draft | {'name': 'first'})
        server.refresh()
        assert server.data['serverProfileUri'] == profile.data['uri']
        assert server.data['state'] == 'ProfileApplied'
        with pytest.raises(HPEOneViewTaskError) as lost:
            sdk.server_profiles.create(draft | {'name': 'second'})
        assert lost.value.error_code == 'ProfileAlreadyExistsInServer'

        for power in ('On', 'Off'):
            changed = server.update_power_state({'powerState': power})
            assert changed['powerState'] == power
        assert sdk.server_profiles.get_by_name('first').delete() is True
        assert sdk.server_profiles.get_all() == []
        assert oneview.profile_on(oneview.servers[4]) is None


def test_the_sdk_reads_the_refusals(tmp_path):
    with OneView(tmp_path) as oneview:
        with pytest.raises(HPEOneViewException, match='Invalid user name'):
            log_in(oneview, 'wrong')
        sdk = log_in(oneview)
        with pytest.raises(HPEOneViewException, match='RESOURCE_NOT_FOUND'):
            sdk.server_hardware.get_by_uri('/rest/server-hardware/none')
        sdk.connection.logout()
        assert not oneview.sessions
