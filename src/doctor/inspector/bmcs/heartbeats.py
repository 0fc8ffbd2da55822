"""Heartbeats from a host whose BMC reads off. No I/O.

One proves nothing: it may have been on its way when the power went, or the
host may have started since the reading. Two, with nothing but "off" before,
between and after them, are from another machine than the BMC's.
"""

from datetime import datetime, timedelta
from typing import NamedTuple

from doctor.drivers.nova import ComputeService

_ENOUGH = 2


class Heartbeats(NamedTuple):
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


def observed(
    heartbeats: Heartbeats | None,
    service: ComputeService,
    now: datetime,
    patience: timedelta,
) -> Heartbeats:
    """Take in Nova's record, as it was just after a reading of "off"."""
    if heartbeats is None or heartbeats.service.settings != service.settings:
        return Heartbeats(service)
    if heartbeats.beat_seen_at and now - heartbeats.beat_seen_at > patience:
        heartbeats = Heartbeats(heartbeats.service)
    before = heartbeats.service.updated_at
    if before and service.is_updated_after(before):
        return Heartbeats(service, heartbeats.beats + 1, now)
    return heartbeats._replace(service=service)
