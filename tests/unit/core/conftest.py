import uuid

import pytest

from doctor.cmd import options
from doctor.core.transport import Transport


@pytest.fixture
def connect(tmp_path):
    def connect(url):
        path = tmp_path / 'doctor.conf'
        path.write_text(f'[DEFAULT]\ntransport_url = {url}\n')
        return Transport(options.load([f'--config-file={path}']))

    return connect


@pytest.fixture
def local_transport(connect):
    return connect(f'doctor-local:///{uuid.uuid4()}')
