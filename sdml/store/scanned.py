"""The posts that sdml has scored live. A flag is such a row with `flagged_at` set: one a post."""

from sqlalchemy import Boolean, Column, Float, Integer, MetaData, Table, Text

posts = Table(
    "posts",
    MetaData(),
    Column("seq", Integer, primary_key=True),
    Column("site", Text),
    Column("id", Integer),
    Column("kind", Text),
    Column("question_id", Integer),
    Column("author", Text),
    Column("author_id", Integer),
    Column("reputation", Integer),
    Column("created_at", Float),  # all times are Unix seconds
    Column("text_hash", Text),
    Column("stage", Text),  # "preview" or "full"
    Column("p_spam", Float),
    Column("verdict", Text),  # the model's; a flag whose verdict is no longer "spam" is withdrawn
    Column("deleted", Boolean),
    Column("seen_at", Float),  # when the event that brought this text arrived
    Column("scored_at", Float),
    Column("flagged_at", Float),
    Column("label", Text),  # the operator's verdict on this very text: "spam", "ham" or "other"
    Column("title", Text),
    Column("clues", Text),  # JSON: the strongest clues for and against
    Column("body", Text),
)
