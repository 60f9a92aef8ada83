"""How often a message's turn has been started."""

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    pass
