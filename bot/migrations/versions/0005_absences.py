"""A person's sick day, and what became of each appointment."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "absences",
        sa.Column("id", sa.Integer(), primary_key=True),
        _link("business_id", "businesses"),
        _link("person_id", "catalog"),
        _link("block_id", "blocks", optional=True),
        sa.Column("starts_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("ends_at", sa.DateTime(timezone=True), nullable=False),
    )
    op.create_index("ix_absences_business_id_ends_at", "absences", ["business_id", "ends_at"])
    op.create_index("ix_absences_block_id", "absences", ["block_id"])
    op.create_table(
        "rebookings",
        sa.Column("id", sa.Integer(), primary_key=True),
        _link("business_id", "businesses"),
        _link("absence_id", "absences"),
        _link("appointment_id", "appointments"),
        sa.Column("was_start", sa.DateTime(timezone=True), nullable=False),
        sa.Column("left_out", sa.Boolean(), nullable=False),
        sa.Column("start", sa.DateTime(timezone=True)),
        sa.Column("people", sa.JSON(), nullable=False),
        _link("message_id", "messages", optional=True),
        sa.Column("unreachable", sa.String(16)),
        sa.Column("answer", sa.String(16)),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("closed_at", sa.DateTime(timezone=True)),
    )
    for columns in (["business_id", "closed_at"], ["absence_id"], ["appointment_id"], ["message_id"]):
        op.create_index(f"ix_rebookings_{'_'.join(columns)}", "rebookings", columns)


def _link(name: str, table: str, *, optional: bool = False) -> sa.Column[int]:
    key = sa.ForeignKey(f"{table}.id", ondelete="SET NULL" if optional else "CASCADE")
    return sa.Column(name, sa.Integer(), key, nullable=optional)
