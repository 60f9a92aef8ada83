"""Cards that wait for a member of staff, and their tokens."""

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    pass
