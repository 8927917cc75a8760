"""The posts that sdml has scored live. A flag is such a row with `flagged_at` set: one a post."""

from collections.abc import Collection, Sequence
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
from sqlalchemy.dialects.sqlite import insert

from sdml.model.score import Clue, Score
from sdml.post import Post
from sdml.store.state.verdicts import label_of, verdicts

Stage = Literal["preview", "full"]
CLUES_KEPT_EACH_WAY = 8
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
_PLAIN_FIELDS = ("site", "id", "kind", "question_id", "title", "body", "author", "author_id", "reputation")
_JUDGED = select(verdicts.c.id).where(
    verdicts.c.site.in_(bindparam("sites")), verdicts.c.id.in_(bindparam("ids"))
)
_INSERT = insert(posts)
_UPSERT = _INSERT.on_conflict_do_update(
    index_elements=["site", "id"],
    set_={column.name: column for column in _INSERT.excluded if column.name != "seq"},
)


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


def record(connection: Connection, scans: Sequence[Scan], now: float) -> None:
    """Store posts, each in the place of its earlier text."""
    sites, ids = {scan.post.site for scan in scans}, {scan.post.id for scan in scans}
    judged = set(connection.scalars(_JUDGED, {"sites": list(sites), "ids": list(ids)}))
    rows = [
        {
            **{name: getattr(post, name) for name in _PLAIN_FIELDS},
            "created_at": post.created_at.timestamp() if post.created_at else None,
            "text_hash": post.text_hash,
            "stage": stage,
            "p_spam": score.p_spam,
            "verdict": score.verdict,
            "clues": msgspec.json.encode(strongest(score.clues)).decode(),
            "deleted": False,
            "seen_at": seen_at,
            "scored_at": now,
            "flagged_at": flagged_at,
            "label": label_of(connection, post) if post.id in judged else None,
        }
        for post, score, stage, seen_at, flagged_at in scans
    ]
    if rows:
        connection.execute(_UPSERT, rows)


def strongest(clues: Sequence[Clue]) -> list[Clue]:
    spammy = [clue for clue in clues if clue.weight > 0]
    return spammy[:CLUES_KEPT_EACH_WAY] + [clue for clue in clues if clue.weight < 0][-CLUES_KEPT_EACH_WAY:]


def post_of(row: Row[Any]) -> Post:
    created_at = None if row.created_at is None else datetime.fromtimestamp(row.created_at, UTC)
    return Post(**{name: getattr(row, name) for name in _PLAIN_FIELDS}, created_at=created_at)


def clues_of(row: Row[Any]) -> list[Clue]:
    return msgspec.json.decode(row.clues, type=list[Clue])


def in_threads(connection: Connection, site: str, question_ids: Collection[int]) -> dict[str, Known]:
    """The stored questions and answers of some threads, by `Post.key`."""
    query = select(*posts.c[Known._fields]).where(posts.c.site == site, posts.c.question_id.in_(question_ids))
    return {f"{site}/{row.id}": Known(*row) for row in connection.execute(query)}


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
