"""Scoring, storing, and raising or withdrawing flags. The daemon, Check and the look-back all come here."""

import math
import time
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from sqlalchemy import Connection, Row

from sdml.model.edits import Edit, with_edit
from sdml.model.score import Score
from sdml.model.scorer import Scorer
from sdml.post import Post
from sdml.store.database import Database
from sdml.store.state.posts import recording, scanned
from sdml.store.state.posts.scanned import Origin, Scan, Stage

FlagEvent = Literal["flag", "confirmed", "withdrawn"]


class FlagOutcome(NamedTuple):
    scan: Scan  # as stored, with its `flagged_at`
    event: FlagEvent | None


def score(
    scorer: Scorer,
    posts: Sequence[Post],
    stage: Stage,
    threads: Sequence[Post],
    edits: Mapping[str, Edit],
    *,
    explain: bool = True,
) -> list[Score]:
    """`edits` holds, by `Post.key`, what someone other than the author added, which is judged as theirs."""
    scores = scorer.score(posts, explain=explain, preview=stage == "preview", threads=threads)
    for place, post in enumerate(posts):
        if edit := edits.get(post.key):
            [added] = scorer.score([edit.as_post(post)], explain=explain, threads=threads)
            scores[place] = with_edit(scores[place], added, edit)
    return scores


def store(
    connection: Connection, scans: Sequence[Scan], now: float, origin: Origin = "feed"
) -> list[FlagOutcome]:
    """Store texts that were just fetched and scored."""
    before = scanned.by_key(connection, [scan.post for scan in scans])
    outcomes = [_outcome(scan, before.get(scan.post.key), now) for scan in scans]
    recording.record(connection, [outcome.scan for outcome in outcomes], now, origin)
    return outcomes


def check(state: Database, scorer: Scorer, post: Post) -> None:
    """Score and store the full text of a post that a person had fetched."""
    with state.read() as connection:
        old = scanned.by_key(connection, [post]).get(post.key)
        threads = scanned.threads_of(connection, [post])
    if old and (old.stage, old.text_hash) == ("full", post.text_hash):
        update(state, rescore(state, scorer, [post]), "check")
        return
    [result] = score(scorer, [post], "full", threads, {})
    with state.write() as connection:
        now = time.time()
        store(connection, [Scan(post, result, "full", now)], now, "check")


def rescore(state: Database, scorer: Scorer, posts: Sequence[Post]) -> list[Scan]:
    """Score the stored texts of these posts by what is known now. It stores nothing: see `update`."""
    with state.read() as connection:
        rows = scanned.by_key(connection, posts)
        stored = [scanned.post_of(rows[post.key]) for post in posts if post.key in rows]
        threads = scanned.threads_of(connection, stored)
    edits = {key: edit for key, row in rows.items() if (edit := scanned.edit_of(row))}
    scans = {}
    for stage in {row.stage for row in rows.values()}:
        some = [post for post in stored if rows[post.key].stage == stage]
        for post, result in zip(some, score(scorer, some, stage, threads, edits), strict=True):
            scans[post.key] = Scan(post, result, stage, rows[post.key].seen_at)
    return [scans[post.key] for post in stored]


def update(state: Database, scans: Sequence[Scan], origin: Origin) -> list[FlagOutcome]:
    """Store those new scores that differ from the stored ones, unless the text has changed meanwhile.

    A labelled post keeps the score that it was judged with. Its own label is among its evidence now, so a
    new score would turn every miss into a catch.
    """
    with state.read() as connection:
        if not _stale(connection, scans):
            return []
    with state.write(wait_for_disk=False) as connection:
        outcomes = []
        for old, scan in _stale(connection, scans):
            outcomes.append(outcome := _outcome(scan, old, time.time()))
            recording.set_score(connection, old, outcome.scan, origin)
    return outcomes


def _stale(connection: Connection, scans: Sequence[Scan]) -> list[tuple[Row[Any], Scan]]:
    rows = scanned.by_key(connection, [scan.post for scan in scans])
    return [
        (row, scan)
        for scan in scans
        if (row := rows.get(scan.post.key))
        and not (row.label or row.feedback)
        and (row.stage, row.text_hash) == (scan.stage, scan.post.text_hash)
        and not (row.verdict == scan.score.verdict and math.isclose(row.p_spam, scan.score.p_spam))
    ]


def _outcome(scan: Scan, old: Row[Any] | None, now: float) -> FlagOutcome:
    """An edit is flagged anew. A preview's full text, or a new score for the same text, confirms its flag."""
    is_spam, stood = scan.score.verdict == "spam", old is not None and old.verdict == "spam"
    edited = old is not None and old.stage == scan.stage and old.text_hash != scan.post.text_hash
    if is_spam and (edited or not stood):
        return FlagOutcome(scan._replace(flagged_at=now), "flag")
    kept = scan._replace(flagged_at=old.flagged_at if old else None)
    return FlagOutcome(kept, None if not stood else "confirmed" if is_spam else "withdrawn")
