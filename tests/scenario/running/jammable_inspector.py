"""doctor-inspector with one more loop, which sticks while $JAM exists."""

import os
import time

from doctor.cmd import assembly, services
from doctor.core.loop import Loop


def stick():
    while os.path.exists(os.environ['JAM']):
        time.sleep(0.02)


own_parts = assembly.SERVICES['inspector']
assembly.SERVICES['inspector'] = lambda runtime: [
    *own_parts(runtime),
    Loop('sticking', stick, interval=0.05),
]
services.inspector()
