"""What people's labels change in the model's counts."""

from dataclasses import dataclass

from msgspec.structs import replace
from sqlalchemy import Connection, func, select

from sdml.model.artifact import ModelRecord
from sdml.post import Post
from sdml.store.corpus import labelled
from sdml.store.database import Storage
from sdml.store.state.review.labels import Labelling, changes, labels

KEYS_AT_ONCE = 5000


@dataclass(frozen=True)
class Corrections:
    """The posts to add to the counts and to take out, from one revision of the labels to a later one."""

    learned: list[Post]
    unlearned: list[Post]


def last_revision_in(connection: Connection, model: ModelRecord) -> int:
    """The last of these labels that a model holds. It may have been prepared beside another database."""
    held = labels.c.revision <= model.revision, labels.c.at <= model.created_at
    return connection.scalar(select(func.max(labels.c.revision)).where(*held)) or 0


def corrections(storage: Storage, since: int, until: int, through: int) -> Corrections:
    """A label adds the judged text, and takes out the post's corpus row if the counts go `through` it."""
    with storage.state.read() as connection:
        changed = changes(connection, since, until)
    return Corrections(
        _taught([change.after for change in changed])
        + _counted(storage, [change.key for change in changed if not change.after], through),
        _taught([change.before for change in changed])
        + _counted(storage, [change.key for change in changed if not change.before], through),
    )


def _taught(rows: list[Labelling | None]) -> list[Post]:
    return [replace(row.post, label=row.label) for row in rows if row and row.label in ("spam", "ham")]


def _counted(storage: Storage, keys: list[str], through: int) -> list[Post]:
    found: list[Post] = []
    for start in range(0, len(keys) if through else 0, KEYS_AT_ONCE):
        wanted = labelled.posts.c.key.in_(keys[start : start + KEYS_AT_ONCE]), labelled.posts.c.seq <= through
        with storage.corpus.read() as connection:
            found += map(
                labelled.decode_post, connection.scalars(select(labelled.posts.c.post).where(*wanted))
            )
    return found
