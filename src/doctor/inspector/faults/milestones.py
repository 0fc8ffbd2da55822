"""How long faults take to reach the steps that owners wait for."""

from collections.abc import Iterable

import prometheus_client

from doctor.core import metrics
from doctor.inspector.faults.fault import Fault, Note

_STEPS = ('fenced', 'forced_down', 'evacuation_done')
_SECONDS = prometheus_client.Histogram(
    'doctor_recovery_seconds',
    "From a fault's first report to a step of its timeline.",
    ['step'],
    buckets=(1, 5, 10, 30, 60, 120, 300, 900, 3600),
)


def record(fault: Fault, notes: Iterable[Note]) -> None:
    for note in notes:
        if note.step in _STEPS:
            seconds = metrics.seconds_since(fault.opened_at, note.at)
            _SECONDS.labels(note.step).observe(seconds)
