"""Placement's microversions, and the filter that changes with them."""

import re
import uuid
from collections.abc import Collection

from flask import abort, request

HEADER = 'OpenStack-API-Version'

# The minor version that brought each thing.
AGGREGATES = 1
MEMBER_OF = 3
TRAITS = 6
GENERATIONS = 19
ERROR_CODES = 23
REPEATED_MEMBER_OF = 24
FORBIDDEN_AGGREGATES = 32
ROOT_REQUIRED = 35
LATEST = 39


def negotiate() -> int:
    """The minor version that the request asks for."""
    named = re.search(
        r'placement\s+([^\s,]+)', request.headers.get(HEADER, '')
    )
    version = named[1] if named else '1.0'
    if version == 'latest':
        return LATEST
    if not (numbers := re.fullmatch(r'(\d{1,9})\.(\d{1,9})', version)):
        abort(400, f'invalid version string: {version}')
    if int(numbers[1]) != 1 or int(numbers[2]) > LATEST:
        abort(406, f'Unacceptable version header: {version}')
    return int(numbers[2])


class MemberOf:
    """The request's `member_of` parameters, all of which must hold."""

    def __init__(self, version: int) -> None:
        values = request.args.getlist('member_of')
        if values and version < MEMBER_OF:
            abort(400, "Invalid query string parameters: 'member_of'")
        if len(values) > 1 and version < REPEATED_MEMBER_OF:
            abort(400, 'Multiple member_of parameters are not supported')
        self._terms = [_term(value, version) for value in values]

    def admits(self, aggregates: Collection[str]) -> bool:
        return all(
            ids.isdisjoint(aggregates) == forbidden
            for ids, forbidden in self._terms
        )


def _term(value: str, version: int) -> tuple[set[str], bool]:
    forbidden = value.startswith('!')
    if forbidden and version < FORBIDDEN_AGGREGATES:
        abort(400, 'Forbidden member_of parameters are not supported')
    text = value.removeprefix('!')
    ids = text[3:].split(',') if text.startswith('in:') else [text]
    try:
        return {str(uuid.UUID(id)) for id in ids}, forbidden
    except ValueError:
        abort(400, f"Expected 'member_of' to contain valid UUIDs: {value}")
