"""The web page in Chromium, logged in at real Keystone."""

import pytest
import requests

from tests.contract.clouds import LabCloud
from tests.lab.labtool import servers
from tests.support.browser import Visitor, chromium
from tests.support.waiting import wait_until

pytestmark = pytest.mark.openstack


def test_an_operator_sees_who_is_affected_and_a_tenant_does_not(lab):
    servers.seed('compute1', 1, 'tenant-a')
    lab.doctor.start()
    lab.run('admin', 'doctor', 'fault', 'report', 'compute1', '-f', 'json')
    lab.wait_for_fault('compute1', 'awaiting_fence')
    admin, owner = map(LabCloud().credentials, ['admin', 'tenant-a'])

    with chromium() as browser:
        tenant, operator = (Visitor(browser, lab.doctor.api) for _ in 'ab')

        refusal = tenant.log_in(owner).content()
        assert 'for operators' in refusal
        assert 'compute1' not in refusal

        page = operator.log_in(admin | {'password': 'wrong'})
        assert 'Keystone refused' in page.content()
        operator.log_in(admin)
        affected = operator.verdict('affected')
        wait_until(lambda: 'tenant-a' in affected.inner_text(), timeout=120)

        (cookie,) = operator.context.cookies()

        def keystone_answers():
            return requests.get(
                f'{admin["auth_url"]}/auth/projects',
                headers={'X-Auth-Token': cookie['value']},
            ).status_code

        assert keystone_answers() == 200
        with page.expect_navigation():
            page.get_by_role('button', name='Log out').click()
        assert keystone_answers() == 401
        assert tenant.misdeeds == operator.misdeeds == []
