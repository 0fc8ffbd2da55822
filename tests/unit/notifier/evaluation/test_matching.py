import pytest

from doctor.notifier.api.rule import EventRule
from doctor.notifier.evaluation import matching
from doctor.notifier.events.event import Event
from tests.support.examples import at

EVENT = Event(
    id='id',
    type='compute.instance.update',
    at=at(0),
    audience='p',
    resource_id='s',
    traits={'state': 'error', 'vcpus': 4},
)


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
        ('Compute.*', True),
    ],
)
def test_event_types_are_shell_patterns(pattern, expected):
    assert matching.matches(rule(event_type=pattern), EVENT) is expected


@pytest.mark.parametrize(
    ('term', 'expected'),
    [
        (('traits.state', 'eq', '', 'error'), True),
        (('Traits.State', 'EQ', 'String', 'ERROR'), True),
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
    id = '0f5c1c1e-9d0a-4c5b-8a53-3f1d0c7a9b21'

    def resources(*term):
        return EventRule(**rule(term)).resources

    assert resources('traits.resource_id', 'eq', '', 's') == {'s'}
    assert resources('traits.instance_id', 'eq', '', f' {id.upper()}') == {id}
    assert resources('traits.instance_id', 'ne', '', 's') == set()


def test_a_query_may_come_as_it_was_typed():
    typed = EventRule(query=' traits.vcpus>=integer::4 ; traits.state=error;')

    assert typed.model_dump() == rule(
        ('traits.vcpus', 'ge', 'integer', '4'),
        ('traits.state', 'eq', '', 'error'),
    )
