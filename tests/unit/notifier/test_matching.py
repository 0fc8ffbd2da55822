import pytest

from doctor.notifier import matching
from doctor.notifier.alarm import EventRule
from doctor.notifier.events import Event
from tests.support.examples import at

TRAITS = {'state': 'error', 'vcpus': 4}
EVENT = Event('id', 'compute.instance.update', at(0), 'f', 'p', 's', TRAITS)


def rule(*terms, event_type='*'):
    keys = ('field', 'op', 'type', 'value')
    query = [dict(zip(keys, term, strict=True)) for term in terms]
    return EventRule(event_type=event_type, query=query).model_dump()


@pytest.mark.parametrize(
    ('pattern', 'expected'),
    [
        ('*', True),
        ('compute.*', True),
        ('compute.instance.[uv]pdat?', True),
        ('compute.instance', False),
        ('Compute.*', False),
    ],
)
def test_event_types_are_shell_patterns(pattern, expected):
    assert matching.matches(rule(event_type=pattern), EVENT) is expected


@pytest.mark.parametrize(
    ('term', 'expected'),
    [
        (('traits.state', 'eq', '', 'error'), True),
        (('traits.state', 'ne', 'string', 'error'), False),
        (('traits.vcpus', 'ge', 'integer', '4'), True),
        (('traits.vcpus', 'lt', 'float', '3.5'), False),
        (('traits.vcpus', 'eq', '', '4'), False),
        (('traits.vcpus', 'gt', 'string', '1'), False),
        (('traits.missing', 'eq', '', 'x'), False),
        (('traits.missing', 'le', '', 'x'), False),
        (('traits.missing', 'ne', '', 'x'), True),
    ],
)
def test_terms_compare_as_in_aodh(term, expected):
    always = ('traits.state', 'eq', '', 'error')
    assert matching.matches(rule(always, term), EVENT) is expected


def test_only_equality_narrows_a_rule_to_a_resource():
    assert (
        matching.only_resource(rule(('traits.resource_id', 'eq', '', 's')))
        == 's'
    )
    assert (
        matching.only_resource(rule(('traits.instance_id', 'ne', '', 's')))
        is None
    )
