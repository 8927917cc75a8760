"""List entries with sites, sources and hits."""

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    pass
