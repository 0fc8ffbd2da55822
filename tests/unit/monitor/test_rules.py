import pytest

from doctor.core.config import ConfigError
from doctor.inventory.subjects import Rule
from doctor.monitor.rules import Rules

MEMORY = 'compute.host.degraded.memory'


@pytest.mark.parametrize(
    'rows',
    [
        [f'{MEMORY} host low disable 2'],
        [f'{MEMORY.upper()}, Host, LOW, Disable, 2'],
        [f'| {MEMORY} | host | low | disable | 2 |'],
        [f'{MEMORY};host;low;disable;2  # bad DIMMs'],
        ['', '# type scope\n\n*.memory\thost\tlow\tdisable\t2\r\n'],
        ['*.memory host low disable 2', f'{MEMORY} host low ignore'],
    ],
)
def test_a_row_however_it_is_typed_comes_before_the_defaults(rows):
    rules = Rules(rows)

    assert rules.find(MEMORY) == Rule(
        severity='low', response='disable', witnesses=2
    )
    assert rules.find('compute.host.degraded.fan').response == 'warn'
    assert rules.find('compute.host.sulks') is None


@pytest.mark.parametrize(
    ('row', 'cause'),
    [
        ('x host low', 'expected TYPE SCOPE SEVERITY RESPONSE'),
        ('x rack low warn', "scope: Input should be 'host'"),
        ('x host high warn', "severity: Input should be 'low'"),
        ('x host low fence', "response: Input should be 'fail'"),
        ('x host low warn two', 'witnesses: Input should be a valid integer'),
        ('x host low warn 0', 'at least one witness'),
        ('x link low disable', 'only a host can be disabled'),
        ('x monitor low fail', 'a monitor has no owners'),
    ],
)
def test_a_bad_row_is_named_with_its_cause(row, cause):
    with pytest.raises(ConfigError, match=r'\[rules\] rule') as refusal:
        Rules([row])

    assert row in str(refusal.value)
    assert cause in str(refusal.value)
