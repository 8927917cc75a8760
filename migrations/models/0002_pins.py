"""Pinning a model after a rollback, and checksums of the models' parts."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("models", sa.Column("pinned", sa.Boolean, nullable=False, server_default="0"))
    op.add_column("parts", sa.Column("checksum", sa.Integer))
