"""Labels that belong to a post and its revision."""

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    pass
