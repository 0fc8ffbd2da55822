"""Whether an alarm may still be on for an object in the ledger."""

import sqlalchemy as sa
from alembic import op

revision = '0006'
down_revision = '0005'


def upgrade() -> None:
    op.add_column(
        'provisioning_objects',
        sa.Column(
            'alarmed', sa.Boolean(), nullable=False, server_default=sa.false()
        ),
    )
