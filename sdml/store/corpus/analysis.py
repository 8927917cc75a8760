"""The corpus's token counts, and the samples of it that weights are fitted on."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from sqlalchemy import ColumnElement, Connection, func, select, sql

from sdml.model.counts.vocabulary import Vocabulary
from sdml.model.packing import pack, unpack
from sdml.model.training.sample import Sort
from sdml.post import Post
from sdml.store.corpus.labelled import decode_post, posts
from sdml.text.tokens import TOKENIZER

ROWS_AT_ONCE = 5000
_analysis = sql.table("analysis", *map(sql.column, ("through", "tokenizer", "counts")))
_retired = sql.table("retired", sql.column("seq"), sql.column("post"))
_reports = sql.table("reports", sql.column("key"))


@dataclass
class Analysis:
    through: int = 0  # the last corpus row counted
    vocabulary: Vocabulary = field(default_factory=Vocabulary)
    spam: int = 0
    ham: int = 0


def load(connection: Connection) -> Analysis:
    data = connection.scalar(select(_analysis.c.counts).where(_analysis.c.tokenizer == TOKENIZER))
    return unpack(data, Analysis) if data else Analysis()


def save(connection: Connection, analysis: Analysis, subtracted: list[int]) -> None:
    connection.execute(_analysis.delete())
    connection.execute(
        _analysis.insert(), {"through": analysis.through, "tokenizer": TOKENIZER, "counts": pack(analysis)}
    )
    for start in range(0, len(subtracted), ROWS_AT_ONCE):
        connection.execute(
            _retired.delete().where(_retired.c.seq.in_(subtracted[start : start + ROWS_AT_ONCE]))
        )


def extent(connection: Connection, after: int) -> tuple[int, int]:
    """How many rows lie past one, and the last of them."""
    number, last = connection.execute(
        select(func.count(), func.max(posts.c.seq)).where(posts.c.seq > after)
    ).one()
    return number, last or after


def rows_after(connection: Connection, after: int) -> Iterator[list[bytes]]:
    rows = connection.scalars(select(posts.c.post).where(posts.c.seq > after).order_by(posts.c.seq))
    return map(list, rows.partitions(ROWS_AT_ONCE))


def retired(connection: Connection) -> list[int]:
    return list(connection.scalars(select(_retired.c.seq)))


def retired_rows(connection: Connection, through: int) -> Iterator[list[bytes]]:
    rows = connection.scalars(select(_retired.c.post).where(_retired.c.seq <= through))
    return map(list, rows.partitions(ROWS_AT_ONCE))


def ordinary_posts(connection: Connection) -> int:
    """How many ordinary posts there are, up to more than any model needs."""
    ordinary = select(posts.c.seq).where(_is("ordinary")).limit(100_000)
    return connection.scalar(select(func.count()).select_from(ordinary.subquery())) or 0


def in_time_order(connection: Connection, sort: Sort, through: int, *, with_body: bool) -> list[int]:
    """The rows of one sort of post. Undated ones come first, in import order."""
    query = select(posts.c.seq).where(_is(sort), (posts.c.fields >= 2) == with_body, posts.c.seq <= through)
    return list(connection.scalars(query.order_by(posts.c.created_at, posts.c.seq)))


def _is(sort: Sort) -> ColumnElement[bool]:
    if sort == "spam":
        return posts.c.label == "spam"
    reported = select(_reports.c.key).where(_reports.c.key == posts.c.key).exists()
    return (posts.c.label == "ham") & (reported if sort == "near miss" else ~reported)


def posts_at(connection: Connection, rows: list[int]) -> list[Post]:
    found: dict[int, bytes] = {}
    for start in range(0, len(rows), ROWS_AT_ONCE):
        query = select(posts.c.seq, posts.c.post).where(posts.c.seq.in_(rows[start : start + ROWS_AT_ONCE]))
        found.update(connection.execute(query).all())
    return [decode_post(found[row]) for row in rows]
