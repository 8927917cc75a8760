"""The posts that sdml has scored live. A flag is such a row with `flagged_at` set: one a post."""

from collections.abc import Collection
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

import msgspec
from sqlalchemy import (
    Boolean,
    Column,
    Connection,
    Float,
    Integer,
    MetaData,
    Row,
    Table,
    Text,
    bindparam,
    func,
    select,
)

from sdml.model.edits import Edit
from sdml.model.score import Clue, Score
from sdml.post import Post

Stage = Literal["preview", "full"]
# What had a post scored: the daemon's watch, a label or list entry that looked back, or a person who asked.
Origin = Literal["feed", "look-back", "check"]
UNSURE_POSTS_KEPT = 5_000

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
    Column("account_id", Integer),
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
    Column("flag_delay", Float),  # from the feed's event to the flag
    Column("origin", Text),  # of the flag or, without one, of the first scoring
    Column("preview_hash", Text),  # of the preview that was cut from this very text
    Column("label", Text),  # the operators' label on this very text: "spam", "ham" or "other"
    Column("last_label", Text),  # their label on the post, which may be on an earlier text
    Column("feedback", Text),  # Charcoal's label, unless the post was edited since
    Column("title", Text),
    Column("clues", Text),  # JSON: the strongest clues for and against
    Column("body", Text),
    Column("edit", Text),  # JSON: what someone other than the author added
)
PLAIN_FIELDS = (
    *("site", "id", "kind", "question_id", "title", "body"),
    *("author", "author_id", "account_id", "reputation"),
)
_ON_SITES = select(posts).where(posts.c.site.in_(bindparam("sites")))
_BY_IDS = _ON_SITES.where(posts.c.id.in_(bindparam("ids")))
_BY_THREADS = _ON_SITES.where(posts.c.question_id.in_(bindparam("ids")), ~posts.c.deleted)


class Known(NamedTuple):
    """What is stored of a post, short of its text."""

    id: int
    question_id: int
    text_hash: str
    stage: Stage
    verdict: str
    deleted: bool
    seen_at: float
    flagged_at: float | None
    label: str | None


class Scan(NamedTuple):
    """A post with a site and an id, as just scored."""

    post: Post
    score: Score
    stage: Stage
    seen_at: float
    flagged_at: float | None = None
    edit: Edit | None = None


def get(connection: Connection, site: str, id: int) -> Row[Any] | None:
    return connection.execute(select(posts).filter_by(site=site, id=id)).first()


def by_key(connection: Connection, wanted: Collection[Post]) -> dict[str, Row[Any]]:
    """The stored rows of some posts."""
    rows = connection.execute(_BY_IDS, {"sites": _each(wanted, "site"), "ids": _each(wanted, "id")})
    keys = {post.key for post in wanted}
    return {key: row for row in rows if (key := f"{row.site}/{row.id}") in keys}


def threads_of(connection: Connection, wanted: Collection[Post]) -> list[Post]:
    """The stored posts of these posts' threads that are still up, oldest first."""
    asked = {"sites": _each(wanted, "site"), "ids": _each(wanted, "question_id")}
    threads = {(post.site, post.question_id) for post in wanted}
    rows = sorted(connection.execute(_BY_THREADS, asked), key=lambda row: row.id)
    return [post_of(row) for row in rows if (row.site, row.question_id) in threads]


def _each(wanted: Collection[Post], field: str) -> list[Any]:
    return list({getattr(post, field) for post in wanted})


def post_of(row: Row[Any]) -> Post:
    created_at = None if row.created_at is None else datetime.fromtimestamp(row.created_at, UTC)
    return Post(**{name: getattr(row, name) for name in PLAIN_FIELDS}, created_at=created_at)


def clues_of(row: Row[Any]) -> list[Clue]:
    return msgspec.json.decode(row.clues, type=list[Clue])


def edit_of(row: Row[*tuple[Any, ...]]) -> Edit | None:
    return msgspec.json.decode(row.edit, type=Edit) if row.edit else None


def in_threads(
    connection: Connection, site: str, question_ids: Collection[int], post_ids: Collection[int] = ()
) -> dict[str, Known]:
    """The stored posts of some threads, by `Post.key`. `post_ids` adds those that a merge may have moved."""
    query = select(*posts.c[Known._fields]).filter_by(site=site)
    both = query.where(posts.c.question_id.in_(question_ids)).union_all(query.where(posts.c.id.in_(post_ids)))
    return {f"{site}/{row.id}": Known(*row) for row in connection.execute(both)}


def earlier_texts(
    connection: Connection, site: str, ids: Collection[int]
) -> dict[int, tuple[str | None, Edit | None]]:
    """The body and the edit of those posts that are stored in full."""
    query = select(posts.c.id, posts.c.body, posts.c.edit).filter_by(site=site, stage="full")
    return {row.id: (row.body, edit_of(row)) for row in connection.execute(query.where(posts.c.id.in_(ids)))}


def flagged_ids(connection: Connection, site: str) -> set[int]:
    """A site's posts that were ever flagged, unless an operator has said that they are ham."""
    query = select(posts.c.id).where(posts.c.site == site, posts.c.flagged_at.is_not(None))
    return set(connection.scalars(query.where(posts.c.label.is_distinct_from("ham"))))


def set_deleted(connection: Connection, site: str, ids: Collection[int], deleted: bool) -> None:
    if ids:
        connection.execute(
            posts.update().where(posts.c.site == site, posts.c.id.in_(ids)), {"deleted": deleted}
        )


def expire(connection: Connection, before: float, limit: int) -> int:
    """Forget some old posts. Flags, labelled posts and the newest unsure posts that are still up stay."""
    unmarked = posts.c.flagged_at.is_(None) & posts.c.label.is_(None)
    old = select(posts.c.seq).where(unmarked, posts.c.scored_at < before)
    unsure = (posts.c.verdict == "unsure") & ~posts.c.deleted
    doomed = connection.scalars(old.where(~unsure).limit(limit)).all()
    if not doomed:
        newest_first = old.where(unsure).order_by(posts.c.scored_at.desc())
        doomed = connection.scalars(newest_first.offset(UNSURE_POSTS_KEPT).limit(limit)).all()
    return connection.execute(posts.delete().where(posts.c.seq.in_(doomed))).rowcount


def sizes(connection: Connection) -> tuple[int, int]:
    """How many posts are stored, and how many of them are standing flags."""
    count = select(func.count()).select_from(posts)
    flags = count.where(posts.c.flagged_at.is_not(None), posts.c.verdict == "spam")
    return connection.execute(count).scalar_one(), connection.execute(flags).scalar_one()
