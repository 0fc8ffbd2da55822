"""Heartbeats from a host whose BMC reads off. No I/O.

One proves nothing: it may have been on its way when the power went, or the
host may have started since the reading. Two, with nothing but "off" before,
between and after them, are from another machine than the BMC's.
"""

from datetime import datetime, timedelta
from typing import NamedTuple

from doctor.drivers.nova import ComputeService

# The reply to a PUT has microseconds, which Nova's database then rounds away.
_RESOLUTION = timedelta(seconds=1)
_ENOUGH = 2


class Pulse(NamedTuple):
    service: ComputeService  # as last seen
    beats: int = 0
    beat_seen_at: datetime | None = None

    @property
    def disproves(self) -> bool:
        """Holds once the BMC has read off again."""
        return self.beats >= _ENOUGH

    @property
    def is_worth_watching(self) -> bool:
        return self.service.up or self.beats > 0


def felt(
    pulse: Pulse | None,
    service: ComputeService,
    now: datetime,
    patience: timedelta,
) -> Pulse:
    """Take in Nova's record, as it was just after a reading of "off"."""
    # A change of the settings moves `updated_at` as a heartbeat does.
    if pulse is None or _settings(pulse.service) != _settings(service):
        return Pulse(service)
    if pulse.beat_seen_at and now - pulse.beat_seen_at > patience:
        pulse = Pulse(pulse.service)
    before, seen = pulse.service.updated_at, service.updated_at
    if before and seen and seen - before >= _RESOLUTION:
        return Pulse(service, pulse.beats + 1, now)
    return pulse._replace(service=service)


def _settings(service: ComputeService) -> object:
    return service.forced_down, service.disabled, service.disabled_reason
