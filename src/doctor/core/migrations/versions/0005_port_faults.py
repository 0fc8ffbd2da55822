"""The ports of faults, and what Doctor has set on them."""

revision = '0005'
down_revision = '0004'


def upgrade() -> None:
    pass
