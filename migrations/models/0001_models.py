"""The prepared models and their word likelihoods."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "models",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("active", sa.Boolean, nullable=False),
        sa.Column("record", sa.Text, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "parts",
        sa.Column("model", sa.Integer, primary_key=True),
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("data", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "words",
        sa.Column("model", sa.Integer, primary_key=True),
        sa.Column("word", sa.Text, primary_key=True),
        *(sa.Column(name, sa.Integer, nullable=False) for name in ("ham", "spam")),
        *(
            sa.Column(name, sa.Float, nullable=False)
            for name in ("p_ham", "p_spam", "title_p_ham", "title_p_spam")
        ),
        sqlite_with_rowid=False,
    )
    op.execute(
        "CREATE VIEW word_likelihoods AS SELECT word, ham, spam, p_ham, p_spam, title_p_ham, title_p_spam "
        "FROM words WHERE model = (SELECT id FROM models WHERE active)"
    )
