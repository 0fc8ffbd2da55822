"""Whether an event meets an alarm's rule, as Aodh decides it. No I/O."""

import fnmatch
import operator
from collections.abc import Callable, Mapping
from typing import Any

from doctor.notifier.events import Event

TRAIT_PREFIX = 'traits.'
CONVERSIONS: Mapping[str, Callable[[str], object]] = {
    '': str,
    'string': str,
    'integer': int,
    'float': float,
}
_RESOURCE_FIELDS = ('traits.instance_id', 'traits.resource_id')

Rule = Mapping[str, Any]  # an `event_rule`, as stored


def matches(rule: Rule, event: Event) -> bool:
    return fnmatch.fnmatchcase(event.type, rule['event_type']) and all(
        _holds(term, event) for term in rule['query']
    )


def only_resource(rule: Rule) -> str | None:
    """The resource to which a rule is narrowed, if it is."""
    for term in rule['query']:
        if term['field'] in _RESOURCE_FIELDS and term['op'] == 'eq':
            return str(term['value'])
    return None


def _holds(term: Mapping[str, str], event: Event) -> bool:
    trait = event.traits.get(term['field'].removeprefix(TRAIT_PREFIX))
    wanted = CONVERSIONS[term['type']](term['value'])
    try:
        return bool(getattr(operator, term['op'])(trait, wanted))
    except TypeError:  # a missing trait, or text against a number
        return False
