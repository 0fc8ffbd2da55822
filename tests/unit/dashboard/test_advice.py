"""No command is offered that would do harm."""

from datetime import UTC, datetime

import pytest

from doctor.dashboard import advice

LISTS = 'hosts', 'servers', 'deliveries', 'timeline'
NOW = datetime(2030, 1, 1, 12, tzinfo=UTC)


def fault(id='c1', state='awaiting_fence', steps=(), **changes):
    return {
        **dict.fromkeys(['id', 'host', 'subject'], id),
        **{name: [] for name in LISTS},
        'state': state,
        'reason': 'awaits a fence',
        'opened_at': '2030-01-01T11:00:00Z',
        'alive_at': None,
        'closed_at': None,
        'timeline': [{'step': step, 'host': None} for step in steps],
        **changes,
    }


def rack(*hosts):
    return fault('rack', 'open', hosts=[fault(), *hosts])


QUEUED = {
    'step': 'untouched',
    'evacuation': {'stage': 'queued', 'reason': '`doctor fault confirm` does'},
}
ANSWERS = 'not powered off: it still answers probe:ctl1'


@pytest.mark.parametrize(
    ('detail', 'offered'),
    [
        (fault(), ['confirm c1']),
        (fault(reason='powering it off, by the word of a, b'), []),
        (fault(reason='powering the host on'), []),
        (fault(reason=ANSWERS), ['show c1']),
        (fault(alive_at='2030-01-01T11:59:30Z'), ['show c1']),
        (fault(alive_at='2030-01-01T11:58:00Z'), ['confirm c1']),
        (
            fault(
                alive_at='2030-01-01T11:59:30Z',
                opened_at='2030-01-01T11:59:40Z',
            ),
            ['confirm c1'],
        ),
        (fault(steps=['fenced', 'proof_void']), ['show c1']),
        (fault(state='fenced', servers=[QUEUED]), ['show c1']),
        (rack(fault('c2')), ['confirm rack']),
        (rack(fault('c2', 'fenced')), ['confirm rack']),
        (rack(fault('c2', 'cleared', closed_at='then')), ['confirm rack']),
        (rack(fault('c2', 'recovering')), ['confirm c1']),
        (rack(fault('c2', 'silenced')), ['confirm c1']),
        (rack(fault('c2', reason=ANSWERS)), ['confirm c1', 'show c2']),
    ],
)
def test_only_hosts_without_a_sign_of_life_are_vouched_for(detail, offered):
    commands = [each.command for each in advice.for_fault(detail, NOW)]

    assert commands == [f'doctor fault {words}' for words in offered]


def test_a_host_whose_command_failed_is_not_called_ready():
    reason = 'waits for an administrator: the command exited with 1'
    window = {'host': 'c1', 'work': 'command_failed', 'reason': reason}
    session = {'session_id': 's', 'state': 'MAINTENANCE', 'ready': ['c1']}

    (found,) = advice.for_session(session | {'under_way': [window]})

    assert found.what.startswith(f'c1 {reason}.')
    assert found.warning
