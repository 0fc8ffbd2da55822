import pytest

from doctor.checkup import running
from doctor.cmd import options


@pytest.fixture
def check():
    """Check a world's configuration, and return the findings by name."""

    def check(world, listen=0, builders=(), **sections):
        world.doctor.configure(**sections)
        conf = options.load([f'--config-file={world.doctor.config_file()}'])
        findings = running.run(conf, listen, dict(builders))
        assert all(each.fix for each in findings if each.result != 'ok')
        assert 'hunter2' not in repr(findings)
        return {each.check: each for each in findings}

    return check
