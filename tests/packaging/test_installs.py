"""Doctor works when installed, far from its checkout."""

import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = [pytest.mark.packaging, pytest.mark.timeout(900)]

CHECKOUT = Path(__file__).resolve().parents[2]


@pytest.mark.parametrize('source', ['wheel', 'git'])
def test_an_install_plays_the_demo(tmp_path, source):
    def run(*command):
        return subprocess.check_output(command, cwd=tmp_path, text=True)

    run(sys.executable, '-m', 'venv', 'venv')
    pip = tmp_path / 'venv/bin/pip'
    package = f'git+{CHECKOUT.as_uri()}'
    if source == 'wheel':
        run(pip, 'wheel', '--no-deps', CHECKOUT)
        (package,) = tmp_path.glob('nfv_doctor-*.whl')
    run(pip, 'install', package)

    def files_in(folder):
        return {path.relative_to(folder) for path in folder.rglob('*.*')}

    shipped = files_in(tmp_path / 'venv/share/doctor')
    assert Path('systemd/doctor.target') in shipped
    assert source == 'git' or shipped == files_in(CHECKOUT / 'etc')
    assert 'nothing is left to undo' in run(
        tmp_path / 'venv/bin/doctor', 'demo'
    )
