"""No command is offered that would do harm."""

from datetime import UTC, datetime

import pytest

from doctor.dashboard import advice

LISTS = 'hosts', 'servers', 'deliveries', 'timeline'
NOW = datetime(2030, 1, 1, 12, tzinfo=UTC)


def fault(id='c1', state='awaiting_fence', **changes):
    return {
        **dict.fromkeys(['id', 'host', 'subject'], id),
        **{name: [] for name in LISTS},
        'state': state,
        'reason': 'awaits a fence',
        'opened_at': '2030-01-01T11:00:00Z',
        'maybe_alive_at': None,
        'closed_at': None,
        'problem': None,
        'bmc_reads_on': False,
        **changes,
    }


def rack(*hosts):
    return fault('rack', 'open', hosts=[fault(), *hosts])


QUEUED = {
    'step': 'untouched',
    'evacuation': {'stage': 'queued', 'reason': '`doctor fault confirm` does'},
}
LONG_AGO = '2030-01-01T11:58:00Z'
ANSWERS = 'not powered off: it still answers probe:ctl1'


@pytest.mark.parametrize(
    ('detail', 'offered'),
    [
        (fault(), ['confirm c1']),
        (fault(reason='powering it off, by the word of a, b'), []),
        (fault(reason='powering the host on'), []),
        (fault(reason=ANSWERS), ['show c1']),
        (fault(maybe_alive_at='2030-01-01T11:59:30Z'), ['show c1']),
        (fault(maybe_alive_at=LONG_AGO), ['confirm c1']),
        (
            fault(
                maybe_alive_at='2030-01-01T11:59:30Z',
                opened_at='2030-01-01T11:59:40Z',
            ),
            ['confirm c1'],
        ),
        (fault(maybe_alive_at=LONG_AGO, problem='no Nova'), ['show c1']),
        (fault(problem='no Nova'), ['confirm c1']),
        (fault(bmc_reads_on=True), ['show c1']),
        (fault(bmc_reads_on=True, reason=ANSWERS), ['show c1']),
        (rack(fault('c2', bmc_reads_on=True)), ['confirm c1', 'show c2']),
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
    found = advice.for_fault(detail, NOW, is_blind=False)

    assert [a.command for a in found] == [f'doctor fault {w}' for w in offered]


def test_a_sign_of_life_does_not_age_while_the_inspector_is_out_of_order():
    detail = fault(maybe_alive_at=LONG_AGO)

    (found,) = advice.for_fault(detail, NOW, is_blind=True)

    assert found.command == 'doctor fault show c1'


def test_a_host_whose_command_failed_is_not_called_ready():
    reason = 'waits for an administrator: the command exited with 1'
    window = {'host': 'c1', 'work': 'command_failed', 'reason': reason}
    session = {'session_id': 's', 'state': 'MAINTENANCE', 'ready': ['c1']}

    (found,) = advice.for_session(session | {'under_way': [window]})

    assert found.what.startswith(f'c1 {reason}.')
    assert found.warning
