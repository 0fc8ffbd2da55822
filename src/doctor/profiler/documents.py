"""A profile as JSON."""

import dataclasses

import pydantic_core

from doctor.client.connection import Json
from doctor.profiler.model import Profile


def as_json(profile: Profile) -> Json:
    spans = [dataclasses.asdict(s) | {'ms': s.ms} for s in profile.spans]
    document = dataclasses.asdict(profile) | {'spans': spans}
    return dict(pydantic_core.to_jsonable_python(document))
