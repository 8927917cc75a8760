"""The label log under its former name, until its last importers have switched to `labels`."""

from collections.abc import Collection

from sqlalchemy import Connection

from sdml.post import Post
from sdml.store.state import labels
from sdml.store.state.labels import Judgement

verdicts = labels.labels


def record(
    connection: Connection, post: Post, label: Judgement | None, *, who: str, contacts: Collection[str]
) -> bool:
    return labels.record(connection, post, label, who=who)
