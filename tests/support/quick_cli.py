"""`doctor` in processes that start at once, for tests that run it often.

Each is forked from one that has imported the libraries and done nothing else.
"""

import importlib
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path


class QuickCli:
    def __enter__(self):
        self._parent = subprocess.Popen(
            [sys.executable, '-P', __file__],
            env={},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        return self

    def __exit__(self, *exc_info):
        self._parent.communicate()

    def __call__(self, *words, **environment):
        order = json.dumps([words, environment], default=str)
        print(order, file=self._parent.stdin, flush=True)
        result = json.loads(self._parent.stdout.readline())
        return subprocess.CompletedProcess(words, *result)


def _run(words, environment, folder):
    out, err = folder / 'out', folder / 'err'
    if not (child := os.fork()):
        streams = open(os.devnull), out.open('w'), err.open('w')  # noqa: SIM115
        for number, stream in enumerate(streams):
            os.dup2(stream.fileno(), number)
        os.environ.update(environment)
        sys.argv = ['doctor', *words]
        try:
            os._exit(sys.modules['doctor.cmd.cli'].main())
        finally:
            os._exit(99)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    return status, out.read_text(), err.read_text()


if __name__ == '__main__':
    for name in 'doctor.cmd.cli', 'openstack.config':
        importlib.import_module(name)
    with tempfile.TemporaryDirectory() as folder:
        for line in sys.stdin:
            result = _run(*json.loads(line), Path(folder))
            print(json.dumps(result), flush=True)
