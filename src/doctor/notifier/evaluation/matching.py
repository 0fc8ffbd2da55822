"""Whether an event meets an alarm's rule, as Aodh decides it. No I/O."""

import fnmatch
import operator
from collections.abc import Callable, Mapping
from typing import Any

import pydantic

from doctor.notifier.events.event import Event

TRAIT_PREFIX = 'traits.'
RESOURCE_FIELDS = ('traits.instance_id', 'traits.resource_id')
CONVERSIONS: Mapping[str, Callable[[str], object]] = {
    '': str,
    'string': str,
    'integer': int,
    'float': float,
    'boolean': pydantic.TypeAdapter(bool).validate_python,
}
# `openstack server list` shows ERROR where the event has "error".
_SPELLINGS: Mapping[str, Callable[[str], str]] = {
    'traits.state': str.lower,
    'traits.old_state': str.lower,
    'traits.status': str.upper,
    'traits.data_plane_status': str.upper,
}

Rule = Mapping[str, Any]  # an `event_rule`, as stored


def matches(rule: Rule, event: Event) -> bool:
    pattern = rule['event_type'].lower()
    return fnmatch.fnmatchcase(event.type, pattern) and all(
        _holds(term, event) for term in rule['query']
    )


def _holds(term: Mapping[str, str], event: Event) -> bool:
    trait = event.traits.get(term['field'].removeprefix(TRAIT_PREFIX))
    spelt = _SPELLINGS.get(term['field'], str)
    wanted = CONVERSIONS[term['type']](spelt(term['value']))
    if isinstance(trait, str):  # the states of maintenance are in capitals
        trait = spelt(trait)
    try:
        return bool(getattr(operator, term['op'])(trait, wanted))
    except TypeError:  # a missing trait, or text against a number
        return False
