"""While a large fault's alarms pour out, recording gives way. No I/O."""

import math

_LARGE = 16  # deliveries at once
_LULL = 0.08  # seconds without such a batch, which end a burst
_LONGEST = 1  # seconds; retries and lines wait for results to be recorded


class Burst:
    def __init__(self) -> None:
        self._began = self._ends = -math.inf

    def note(self, deliveries: int, now: float) -> None:
        if deliveries >= _LARGE:
            if now > self._ends:
                self._began = now
            self._ends = now + _LULL

    def seconds_left(self, now: float) -> float:
        return max(0, min(self._ends, self._began + _LONGEST) - now)
