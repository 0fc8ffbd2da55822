"""Reading the stored fault domains."""

import sqlalchemy as sa


def find(connection: sa.Connection, name: str) -> str | None:
    """A domain's name as it is stored, from one in any letter case."""
    return None


def hosts_of(connection: sa.Connection, name: str) -> list[str]:
    return []
