"""Changing a provider's aggregates while others do the same."""

import random
import time
from collections.abc import Set
from http import HTTPStatus

from doctor.core.http.errors import ConflictError
from doctor.drivers.errors import RefusedError
from doctor.drivers.placement import Aggregates, Placement

_FIRST_PAUSE = 0.02
_LONGEST_PAUSE = 0.5


def edit(
    placement: Placement,
    provider_id: str,
    attempts: int,
    *,
    add: Set[str] = frozenset(),
    remove: Set[str] = frozenset(),
) -> Aggregates:
    """Change these aggregates and no others, and return the whole set."""
    for attempt in range(attempts):
        if attempt:
            # At random, or the losers of one race would meet in the next.
            longest = min(_FIRST_PAUSE * 2**attempt, _LONGEST_PAUSE)
            time.sleep(random.uniform(0, longest))  # noqa: S311
        current = placement.get_aggregates(provider_id)
        wanted = (current.ids - remove) | add
        if written := try_replace(placement, provider_id, current, wanted):
            return written
    raise ConflictError(
        f'other writers changed provider {provider_id} during each of '
        f'{attempts} attempts; try again'
    )


def try_replace(
    placement: Placement, provider_id: str, read: Aggregates, ids: Set[str]
) -> Aggregates | None:
    """None if the provider has changed since it was `read`."""
    if ids == read.ids:
        return read  # a write would only make others' generations stale
    try:
        return placement.replace_aggregates(provider_id, ids, read.generation)
    except RefusedError as error:
        if error.status != HTTPStatus.CONFLICT:
            raise
        return None
