import contextlib
import json
import subprocess

import pytest

from tests.support.deployment import BIN
from tests.support.ironic_api import IronicApi
from tests.support.oneview import OneView
from tests.support.waiting import wait_until


class Site:
    """A world with an Ironic and a OneView."""

    def __init__(self, world, folder, servers, page_size):
        self.world, self.doctor = world, world.doctor
        self.oneview = OneView(folder, servers=servers, page_size=page_size)
        self.ironic = IronicApi(page_size)
        self._unused = iter(self.oneview.servers)
        self.oneview.start()
        world.sim.register_endpoint('baremetal', f'{self.ironic.url}/v1/')
        self.configure(periodic_check_interval=0.05)

    def close(self):
        self.doctor.stop(*reversed(self.doctor.running))
        self.ironic.close()
        self.oneview.stop()

    def configure(self, **options):
        self.doctor.configure(oneview=self.oneview.settings(**options))

    def enroll(self, state='available', dynamic=True, **fields):
        server = next(self._unused)
        own = self.oneview.node_fields(server, dynamic_allocation=dynamic)
        return self.ironic.add(state, **own | fields), server

    def listen(self):
        """Start Doctor with an administrator's alarm on these events."""
        self.doctor.start('api', 'notifier')
        self._path = self.world.listen('admin', 'doctor.oneview.*')
        self.doctor.start('provisioning')

    def heard(self, count):
        webhooks = self.world.receiver.wait_for(count, self._path)
        return [
            (hook.event['event_type'].split('.')[-1], hook.traits)
            for hook in webhooks
        ]

    def wait_for_passes(self, count=2):
        """Whole ones, begun after this call."""

        def begun():
            return self.ironic.calls.count(('GET', '/v1/nodes'))

        start = begun()
        wait_until(lambda: begun() > start + count, f'{count} passes')

    def wait_for(self, node, *writes):
        def done():
            return self.ironic.done_to(node) == list(writes)

        wait_until(done, str(writes))

    def run(self, *arguments, status=0):
        config = f'--config-file={self.doctor.config_file()}'
        done = subprocess.run(
            [BIN / 'doctor', 'oneview', *arguments, config, '-f', 'json'],
            capture_output=True,
            text=True,
        )
        assert done.returncode == status, done.stderr
        rows = json.loads(done.stdout or '[]')
        return {row['id']: row for row in rows} or done.stderr


@pytest.fixture
def make_site(make_world, tmp_path):
    with contextlib.ExitStack() as stack:

        def make(database='sqlite', servers=16, page_size=32):
            site = Site(make_world(database), tmp_path, servers, page_size)
            return stack.enter_context(contextlib.closing(site))

        yield make


@pytest.fixture
def site(make_site):
    return make_site()
