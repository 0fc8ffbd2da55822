"""Text for a terminal."""

import textwrap
from datetime import datetime

from doctor.client.connection import Json


def printable(text: str) -> str:
    """Names come from tenants and monitors, and must not steer a terminal."""
    return ''.join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def joined(item: Json, *fields: str) -> str:
    return '  '.join(str(item[field]) for field in fields if item[field])


def utc(moment: str) -> str:
    return f'{datetime.fromisoformat(moment):%F %T} UTC'


def wrapped(text: str) -> list[str]:
    return textwrap.wrap(text, 76, break_on_hyphens=False)
