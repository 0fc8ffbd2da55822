"""Since when this process has run, and reached the database. No I/O."""

from datetime import datetime, timedelta


class Uptime:
    def __init__(self, longest_gap: timedelta) -> None:
        self._longest_gap = longest_gap
        # One value, as other threads read it.
        self._span: tuple[datetime, datetime] | None = None

    def extend(self, now: datetime) -> None:
        self._span = self.since(now), now

    def since(self, now: datetime) -> datetime:
        first, last = self._span or (now, now)
        return first if now - last <= self._longest_gap else now
