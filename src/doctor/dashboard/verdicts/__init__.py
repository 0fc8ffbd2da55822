"""The overview's three answers. No I/O.

An answer is good only if nothing speaks against it, and whatever could not be
read, or read to its end, speaks against it.
"""

from doctor.dashboard.verdicts.damage import broken
from doctor.dashboard.verdicts.points import SEEING, Point, doubts_about
from doctor.dashboard.verdicts.protection import (
    is_braked,
    lately_failed,
    protected,
)
from doctor.dashboard.verdicts.victims import affected

__all__ = [
    'SEEING',
    'Point',
    'affected',
    'broken',
    'doubts_about',
    'is_braked',
    'lately_failed',
    'protected',
]
