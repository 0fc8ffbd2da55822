"""Profiles as JSON."""

import dataclasses
from collections.abc import Sequence

import pydantic_core

from doctor.client.connection import Json
from doctor.profiler import percentiles
from doctor.profiler.model import Profile


def as_json(profile: Profile) -> Json:
    spans = [dataclasses.asdict(s) | {'ms': s.ms} for s in profile.spans]
    document = dataclasses.asdict(profile) | {'spans': spans}
    return dict(pydantic_core.to_jsonable_python(document))


def all_as_json(profiles: Sequence[Profile]) -> Json:
    """The same shape for one fault as for many."""
    summary = percentiles.of(profiles)
    return {
        'faults': [as_json(profile) for profile in profiles],
        'percentiles': pydantic_core.to_jsonable_python(summary),
    }
