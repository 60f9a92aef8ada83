"""What is remembered about a customer."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "preferences",
        *_whose(),
        sa.Column("kind", sa.String(16), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.Column("source", sa.String(16), nullable=False),
        sa.Column("learned_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("expires_at", sa.DateTime(timezone=True), nullable=False),
    )
    op.create_index("ix_preferences_customer_id", "preferences", ["customer_id"])
    op.create_index("ix_preferences_business_id_expires_at", "preferences", ["business_id", "expires_at"])
    op.create_table(
        "forgettings",
        *_whose(),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("for_good", sa.Boolean(), nullable=False),
    )
    op.create_index("ix_forgettings_customer_id", "forgettings", ["customer_id"])


def _whose() -> list[sa.Column[int]]:
    return [
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column(
            "business_id", sa.Integer(), sa.ForeignKey("businesses.id", ondelete="CASCADE"), nullable=False
        ),
        sa.Column(
            "customer_id", sa.Integer(), sa.ForeignKey("customers.id", ondelete="CASCADE"), nullable=False
        ),
    ]
