"""Running `doctor profile`, and reading what it gives."""

import json
import subprocess
from pathlib import Path

from tests.support.deployment import BIN

REAL_LOGS = Path(__file__).parents[1] / 'samples/logs'


def run(*arguments, input=None, **environment):
    return subprocess.run(
        [BIN / 'doctor', 'profile', *arguments],
        env=environment,
        input=input,
        capture_output=True,
        text=True,
    )


def document(*arguments, **environment):
    done = run('-f', 'json', *arguments, **environment)
    assert (done.returncode, done.stderr) == (0, '')
    return json.loads(done.stdout)


def having(profile, status):
    return [c['name'] for c in profile['checkpoints'] if c['status'] == status]


def checkpoint(profile, name):
    return next(c for c in profile['checkpoints'] if c['name'] == name)


def costs(profile):
    return {cost['component']: cost['ms'] for cost in profile['components']}


def lanes(profile):
    found = {}
    for span in profile['spans']:
        found.setdefault(span['lane'], []).append(span['component'])
    return found


def skews(profile):
    return [(s['cause'], s['effect'], s['ms']) for s in profile['skews']]
