"""The time, always in UTC."""

from datetime import UTC, datetime, timedelta

DAY = 24 * 3600  # seconds


def now() -> datetime:
    return datetime.now(UTC)


def after(seconds: float) -> datetime:
    return now() + timedelta(seconds=seconds)
