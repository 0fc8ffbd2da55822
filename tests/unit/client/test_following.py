import sys

import pytest

from doctor.client import ClientError
from doctor.client.commands.following import Exit, Follower
from doctor.client.commands.progress import Progress


class Interrupted:
    """A client whose first call fails."""

    def __init__(self, status):
        self._errors = [ClientError('no answer', status)]

    def maintenance(self, id):
        if self._errors:
            raise self._errors.pop()
        return {
            'state': 'MAINTENANCE_FAILED',
            'under_way': [],
            'reason': '',
            'done': 0,
            'total': 1,
        }

    def maintenance_timeline(self, id, after):
        return []


def wait(status):
    follower = Follower(Interrupted(status), 's', Progress(sys.stderr, False))
    return follower.wait(False, None)


@pytest.mark.parametrize('status', [None, 502, 503, 504])
def test_waiting_outlasts_an_api_that_is_away(status):
    assert wait(status) is Exit.FAILED


def test_waiting_ends_at_a_refusal():
    with pytest.raises(ClientError):
        wait(403)
