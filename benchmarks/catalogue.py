"""The cases by name, each with the rounds that it takes by default."""

from collections.abc import Callable
from typing import NamedTuple

from benchmarks.cases import latency, load


class Case(NamedTuple):
    measure: Callable
    rounds: int


_TARGETS = {
    'one': Case(latency.one, 100),
    'hundred': Case(latency.hundred, 40),
    'project-wide': Case(latency.project_wide, 100),
    'rack': Case(latency.rack, 5),
    'sustained': Case(load.sustained, 20),
    'idle': Case(load.idle, 30),
}
_OTHERS = {
    'ten': Case(latency.ten, 50),
}
CASES = _TARGETS | _OTHERS
GROUPS = {'targets': list(_TARGETS), 'others': list(_OTHERS)}
