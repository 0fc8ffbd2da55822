"""Retake the README's picture: `python -m tests.support.screenshot`."""

import contextlib
import logging
import tempfile
import uuid
from pathlib import Path

from tests.support.browser import Visitor, chromium
from tests.support.deployment import Threads
from tests.support.maintenance import Run
from tests.support.simulated_bmcs import start_with_bmcs
from tests.support.world import World

PATH = Path(__file__).parents[2] / 'docs' / 'overview.png'
HOSTS = [f'compute{number}' for number in range(1, 25)]


@contextlib.contextmanager
def a_night():
    """One host is fenced, one has no BMC to be fenced by, and a fan fails."""
    with tempfile.TemporaryDirectory() as folder:
        urls = f'sqlite:///{folder}/db', f'doctor-local:///{uuid.uuid4()}'
        with World(Threads(Path(folder), *urls), len(HOSTS)) as world:
            world.doctor.configure(actions={'max_share_down': 0.2})
            start_with_bmcs(world, *set(HOSTS) - {'compute11'})
            for rack in range(3):
                hosts = HOSTS[8 * rack : 8 * rack + 8]
                world.operator.create_domain(f'rack{rack + 1}', 'rack', hosts)
            for project in 'tenant-a', 'tenant-b':
                world.subscribe(project)
            world.fail('compute3')
            world.wait_until_marked('compute3')
            world.fail('compute11', fenced=False)
            world.wait_for_deliveries('compute11')
            world.say(
                'compute.host.degraded.fan',
                hostname='compute20',
                component='fan2',
            )
            run = Run(
                world, *HOSTS[4:8], purpose='Firmware', reply_timeout=900
            )
            run.wait_for(HOSTS[4], 'asking')
            run.agree('tenant-a')
            yield world


def main():
    logging.disable(logging.WARNING)
    with a_night() as world, chromium() as browser:
        visitor = Visitor(
            browser,
            world.doctor.api,
            viewport={'width': 1280, 'height': 720},
            device_scale_factor=1.5,
        )
        page = visitor.log_in(world.sim.credentials('admin'))
        page.locator('#projects', has_text='tenant-b').wait_for()
        page.screenshot(path=PATH, full_page=True)
    print(PATH)


if __name__ == '__main__':
    main()
