import threading
import uuid

import pytest

from doctor.checkup import running
from doctor.cmd import options
from tests.contract.clouds import LabCloud

pytestmark = pytest.mark.openstack


def test_the_lab_is_found_in_order(lab):
    cloud, done = LabCloud(), threading.Event()
    server_id = cloud.boot('tenant-a')

    def keep_changing():
        while not done.wait(0.5):
            cloud.set_metadata(server_id, {'checked': uuid.uuid4().hex})

    def troubles(**sections):
        lab.doctor.configure(**sections)
        conf = options.load([f'--config-file={lab.doctor.config_file()}'])
        findings = running.run(conf, listen=30, builders={})
        return {f.check: f.detail for f in findings if f.result != 'ok'}

    changer = threading.Thread(target=keep_changing)
    changer.start()
    try:
        assert list(troubles()) == ['bmc']
        deaf = troubles(nova={'notification_topics': 'unused'})
        assert 'changed, and nothing was heard' in deaf['nova notifications']
    finally:
        done.set()
        changer.join()
