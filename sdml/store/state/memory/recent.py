"""The posts that were scored in the last days, for a label, a list entry or a wave to look back over."""

from collections.abc import Collection
from datetime import UTC, datetime
from typing import NamedTuple

from sqlalchemy import Connection, func, select, tuple_

from sdml.post import Post
from sdml.store.state.posts.readings import post_contacts, readings
from sdml.store.state.posts.scanned import post_of, posts

_UNDECIDED = (
    posts.c.label.is_(None) & posts.c.feedback.is_(None) & ~posts.c.deleted & (posts.c.verdict != "spam")
)


class Position(NamedTuple):
    """How far the scored posts have been read."""

    scored_at: float
    seq: int


class RecentPost(NamedTuple):
    """A post as it was read when it was stored."""

    position: Position
    post: Post  # without its title and body
    text_hash: str
    is_full: bool
    text: str
    contacts: frozenset[str]


def arrivals(connection: Connection, after: Position, until: float, limit: int) -> list[RecentPost]:
    """The next posts in the order of their scoring. An edited post comes again."""
    contacts = select(func.group_concat(post_contacts.c.contact, "\n")).where(
        post_contacts.c.seq == posts.c.seq, ~post_contacts.c.contact.startswith("host:")
    )
    known = posts.c["site", "id", "kind", "author", "author_id", "account_id", "reputation"]
    query = (
        select(*posts.c["seq", "scored_at", "seen_at", "created_at", "text_hash", "stage"], *known)
        .add_columns(readings.c.title, readings.c.body, contacts.scalar_subquery().label("contacts"))
        .join_from(posts, readings, readings.c.seq == posts.c.seq)
        .where(tuple_(posts.c.scored_at, posts.c.seq) > after, posts.c.scored_at <= until)
        .order_by(posts.c.scored_at, posts.c.seq)
    )
    return [
        RecentPost(
            Position(row.scored_at, row.seq),
            Post(
                **{column.name: getattr(row, column.name) for column in known},
                created_at=datetime.fromtimestamp(row.created_at or row.seen_at, UTC),
            ),
            row.text_hash,
            row.stage == "full",
            f"{row.title if row.kind == 'question' else ''}\n{row.body}",
            frozenset(row.contacts.split("\n") if row.contacts else ()),
        )
        for row in connection.execute(query.limit(limit))
    ]


def undecided_since(connection: Connection, since: float) -> list[int]:
    """The `seq` of each post that is still up, unlabelled and unflagged, newest first."""
    query = select(posts.c.seq).where(_UNDECIDED, posts.c.scored_at >= since)
    return list(connection.scalars(query.order_by(posts.c.scored_at.desc())))


def undecided(connection: Connection, seqs: Collection[int]) -> dict[int, tuple[Post, str]]:
    """Those of a few thousand posts that are still up, unlabelled and unflagged, with their verdicts."""
    rows = connection.execute(select(posts).where(posts.c.seq.in_(seqs), _UNDECIDED))
    return {row.seq: (post_of(row), row.verdict) for row in rows}
