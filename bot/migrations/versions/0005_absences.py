"""A person's sick day, and what became of each appointment."""

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    pass
