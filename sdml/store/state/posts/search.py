"""Finding scanned posts: the queue, the flags and the search page are all one query."""

import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any, Literal

from sqlalchemy import BindParameter, Connection, CursorResult, Row, bindparam, text

from sdml.model.score import Clue, Verdict, reasons
from sdml.post import Post
from sdml.store.state.posts.scanned import Stage, clues_of, post_of
from sdml.store.state.review.labels import Judgement
from sdml.text.folding import fold
from sdml.text.scripts import UNSPACED

Standing = Literal["spam", "unsure", "withdrawn", "missed", "ham", "raised"]

MOST_COUNTED = 1000
_STANDINGS: dict[Standing, str] = {
    "spam": "verdict = 'spam'",
    "unsure": "verdict = 'unsure'",
    "withdrawn": "(verdict != 'spam' AND flagged_at IS NOT NULL)",
    "missed": "(verdict != 'spam' AND label = 'spam')",
    "ham": "verdict = 'ham'",
    "raised": "(flagged_at IS NOT NULL AND origin != 'check')",  # what the dashboard counts as flags
}
# SQLite uses an index on an expression, or a partial one, only for a query that repeats its very words.
_TIME = "coalesce(flagged_at, seen_at)"
_WAITING = "verdict != 'ham' AND label IS NULL"
_NOTABLE = "(verdict != 'ham' OR flagged_at IS NOT NULL OR label IS NOT NULL)"
_SELECT = "SELECT posts.*, (SELECT reported FROM reports WHERE seq = posts.seq) AS reported FROM"
_POSTED = "coalesce(created_at, seen_at)"
_IN_TEXT = (
    "EXISTS (SELECT 1 FROM readings r WHERE r.seq = posts.seq AND "
    "(instr(r.title, :{0}) OR instr(r.author, :{0}) OR instr(r.body, :{0})))"
)
_HOLDS = "seq IN (SELECT seq FROM post_contacts WHERE contact IN :contacts)"
# The full-text index splits at spaces, which Thai, Japanese and Chinese do not use.
_UNSPACED = re.compile(f"[{UNSPACED}]")
_TERM = re.compile(r'"[^"]+"|[^\s"]+')


@dataclass(frozen=True, kw_only=True)
class Filter:
    """Conditions that must all hold. An empty one holds for every post."""

    standings: tuple[Standing, ...] = ()
    label: Judgement | Literal["none", ""] = ""
    site: str = ""
    since: float | None = None  # of the flag or, without one, of the scan
    until: float | None = None
    posted_since: float | None = None
    posted_until: float | None = None
    words: str = ""
    contacts: tuple[str, ...] = ()  # any of these, as in `Reading.contacts`
    account_id: int | None = None
    seqs: tuple[int, ...] = ()  # any of these posts
    before: tuple[float, int] | None = None  # the `at` and `seq` of the last post of the page before
    up: bool = False
    settled: bool | None = None  # whether Charcoal's feedback has decided it
    unreported: bool = False  # still up, and metasmoke has said that SmokeDetector did not report it


@dataclass(frozen=True, kw_only=True)
class ScannedPost:
    """A scanned post and what is known of it."""

    seq: int
    post: Post
    p_spam: float
    verdict: Verdict
    stage: Stage
    preview_hash: str | None  # of the preview that was cut from this very text
    deleted: bool
    seen_at: float
    flagged_at: float | None
    label: Judgement | None
    feedback: Judgement | None  # Charcoal's label
    reported: bool | None  # None until metasmoke has been asked
    clues: list[Clue]  # the strongest on each side, when it was scored

    @property
    def at(self) -> float:
        return self.flagged_at or self.seen_at

    @property
    def is_judged(self) -> bool:
        return bool(self.label or self.feedback)

    @property
    def reasons(self) -> str:
        return reasons(self.clues)


def find(connection: Connection, wanted: Filter, limit: int = -1, offset: int = 0) -> Iterator[ScannedPost]:
    """Matching posts, newest first."""
    source, order, values = _plan(wanted)
    query = f"{_SELECT} {source} ORDER BY {order} DESC LIMIT :limit OFFSET :offset"
    return map(_item, _run(connection, query, values | {"limit": limit, "offset": offset}))


def count(connection: Connection, wanted: Filter, most: int = MOST_COUNTED) -> int:
    """How many posts match, up to `most`."""
    source, _, values = _plan(wanted)
    query = f"SELECT count(*) FROM (SELECT 1 FROM {source} LIMIT {most:d})"
    return int(_run(connection, query, values).scalar_one())


def get(connection: Connection, site: str, id: int) -> ScannedPost | None:
    query = text(f"{_SELECT} posts WHERE site = :site AND id = :id")
    return next(map(_item, connection.execute(query, {"site": site, "id": id})), None)


def _run(connection: Connection, query: str, values: dict[str, Any]) -> CursorResult[Any]:
    lists: list[BindParameter[Any]] = [
        bindparam(name, expanding=True) for name in ("contacts", "seqs") if values[name]
    ]
    return connection.execute(text(query).bindparams(*lists), values)


def _plan(wanted: Filter) -> tuple[str, str, dict[str, Any]]:
    """The tables and conditions, the column to order by, and the bound values."""
    values: dict[str, Any] = asdict(wanted)
    values["before_at"], values["before_seq"] = wanted.before or (None, None)
    optional = {
        f"({' OR '.join(_STANDINGS[name] for name in wanted.standings)})": wanted.standings,
        "label IS NULL" if wanted.label == "none" else "label = :label": wanted.label,
        "site = :site": wanted.site,
        f"{_TIME} >= :since": wanted.since is not None,
        f"{_TIME} < :until": wanted.until is not None,
        "NOT deleted AND NOT (SELECT reported FROM reports WHERE seq = posts.seq)": wanted.unreported,
        f"{_POSTED} >= :posted_since": wanted.posted_since is not None,
        f"{_POSTED} < :posted_until": wanted.posted_until is not None,
        "account_id = :account_id": wanted.account_id is not None,
        f"({_TIME}, seq) < (:before_at, :before_seq)": wanted.before,
        "NOT deleted": wanted.up,
        f"feedback IS {'NOT ' * bool(wanted.settled)}NULL": wanted.settled is not None,
        "seq IN :seqs": wanted.seqs,
        _HOLDS: wanted.contacts,
    }
    conditions = [condition for condition, asked in optional.items() if asked]

    phrases = []
    for term in _TERM.findall(wanted.words):
        term = fold(term).replace('"', " ").strip()
        if _UNSPACED.search(term) or not any(map(str.isalnum, term)):
            values[name := f"term{len(values)}"] = term
            conditions.append(_IN_TEXT.format(name))
        else:
            phrases.append(f'"{term}"')
    values["phrases"] = " ".join(phrases)

    index, implied = _narrowest_index(wanted)
    if phrases and wanted == Filter(words=wanted.words):
        # With nothing else to check, the words' own order lets a search stop at its first page.
        tables, order = "words CROSS JOIN posts ON seq = words.rowid", "words.rowid"
        conditions.append("words MATCH :phrases")
    else:
        tables, order = f"posts {index}", f"{_TIME} DESC, seq"
        conditions.insert(0, implied)
        if phrases:
            conditions.insert(1, "seq IN (SELECT rowid FROM words WHERE words MATCH :phrases)")
    return f"{tables} WHERE {' AND '.join(conditions)}", order, values


def _narrowest_index(wanted: Filter) -> tuple[str, str]:
    """An index, and its condition. SQLite's own choice depends on statistics that nothing keeps fresh."""
    if wanted.seqs:
        return "NOT INDEXED", "1"
    if wanted.account_id is not None:
        return "INDEXED BY posts_by_account", "account_id IS NOT NULL"
    if wanted.standings and {*wanted.standings} <= {"spam", "unsure"} and wanted.label == "none":
        return "INDEXED BY review_waiting", _WAITING
    if (wanted.standings and "ham" not in wanted.standings) or wanted.label not in ("", "none"):
        return "INDEXED BY review_notable", _NOTABLE
    return f"INDEXED BY review_{'by_site' if wanted.site else 'all'}", "1"


def _item(row: Row[Any]) -> ScannedPost:
    return ScannedPost(
        seq=row.seq,
        post=post_of(row),
        p_spam=row.p_spam,
        verdict=row.verdict,
        stage=row.stage,
        preview_hash=row.preview_hash,
        deleted=bool(row.deleted),
        seen_at=row.seen_at,
        flagged_at=row.flagged_at,
        label=row.label,
        feedback=row.feedback,
        reported=None if row.reported is None else bool(row.reported),
        clues=clues_of(row),
    )
