"""What the operators' verdicts change in the counts."""

from collections import Counter
from dataclasses import dataclass

import msgspec
from sqlalchemy import Connection, func, select, tuple_

from sdml.model.counts import negated
from sdml.model.model import ModelRecord
from sdml.model.vocabulary import Vocabulary, add_vocabularies, teaches, vocabulary_of
from sdml.post import Post
from sdml.store.corpus import labelled
from sdml.store.database import Storage
from sdml.store.state.labels import labels as verdicts
from sdml.store.state.labels import standing
from sdml.text.reading import read

KEYS_AT_ONCE = 5000


@dataclass(frozen=True)
class Corrections:
    """The change from one revision of the verdicts to a later one."""

    learned: list[Post]
    unlearned: list[Post]

    def vocabulary(self) -> Vocabulary:
        gone = negated(vocabulary_of(self.unlearned).counts)
        return add_vocabularies([vocabulary_of(self.learned), Vocabulary(gone)])


def last_revision(connection: Connection) -> int:
    return connection.scalar(select(func.max(verdicts.c.revision))) or 0


def last_revision_in(connection: Connection, model: ModelRecord) -> int:
    """The last of these verdicts that a model holds. It may have been prepared beside another database."""
    held = verdicts.c.revision <= model.revision, verdicts.c.at <= model.created_at
    return connection.scalar(select(func.max(verdicts.c.revision)).where(*held)) or 0


def judged_contacts(connection: Connection) -> tuple[frozenset[str], Counter[str]]:
    """The contacts of the texts that stand as spam, and of those by established authors that stand as ham."""
    rows = standing(connection).values()
    in_spam = (row.post for row in rows if row.label == "spam")
    reports = (row.post for row in rows if row.label == "ham" and row.post.by_established_author)
    return (
        frozenset(contact for post in in_spam for contact in read(post).contacts),
        Counter(contact for post in reports for contact in read(post).contacts),
    )


def corrections(storage: Storage, since: int, until: int, through: int) -> Corrections:
    """A verdict adds the judged text, and takes out the post's corpus row if the counts go `through` it."""
    post = tuple_(verdicts.c.site, verdicts.c.id)
    touched = select(verdicts.c.site, verdicts.c.id).where(verdicts.c.revision > since)
    query = (
        select(verdicts).where(post.in_(touched), verdicts.c.revision <= until).order_by(verdicts.c.revision)
    )
    with storage.state.read() as connection:
        log = connection.execute(query).all()
    states = []
    for revision in (since, until):
        last = {(row.site, row.id, row.text_hash): row for row in log if row.revision <= revision}
        states.append(
            [
                msgspec.structs.replace(labelled.decode_post(row.post), label=row.label)
                for row in last.values()
                if row.label
            ]
        )
    before, after = (set(state) for state in states)
    overruled_before, overruled_after = ({post.key for post in state} for state in states)
    return Corrections(
        [post for post in states[1] if post not in before and post.label in ("spam", "ham")]
        + _counted(storage, sorted(overruled_before - overruled_after), through),
        [post for post in states[0] if post not in after and post.label in ("spam", "ham")]
        + _counted(storage, sorted(overruled_after - overruled_before), through),
    )


def _counted(storage: Storage, keys: list[str], through: int) -> list[Post]:
    found: list[Post] = []
    for start in range(0, len(keys) if through else 0, KEYS_AT_ONCE):
        wanted = labelled.posts.c.key.in_(keys[start : start + KEYS_AT_ONCE]), labelled.posts.c.seq <= through
        with storage.corpus.read() as connection:
            found += map(
                labelled.decode_post, connection.scalars(select(labelled.posts.c.post).where(*wanted))
            )
    return list(filter(teaches, found))
