"""The operators' verdicts: a log that only grows. The last row about a text stands; a null label retracts."""

from sqlalchemy import Column, Float, Integer, LargeBinary, MetaData, Table, Text

verdicts = Table(
    "verdicts",
    MetaData(),
    Column("revision", Integer, primary_key=True),
    Column("site", Text),
    Column("id", Integer),
    Column("text_hash", Text),
    Column("label", Text),  # "spam", "ham", "other" or null
    Column("who", Text),
    Column("at", Float),
    Column("contacts", Text),  # the post's contacts, separated by spaces
    Column("post", LargeBinary),  # the post as it was judged, in the post format
)
