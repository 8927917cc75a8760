"""Writing a scored post, with the label that its text has and what sdml read in it."""

from collections.abc import Sequence
from typing import Any

import msgspec
from sqlalchemy import Connection, Row
from sqlalchemy.dialects.sqlite import insert

from sdml.model.score import Clue
from sdml.store.state.posts import readings
from sdml.store.state.posts.scanned import PLAIN_FIELDS, Origin, Scan, by_key, post_of, posts
from sdml.store.state.review import labels
from sdml.text.previews import completes

CLUES_KEPT_EACH_WAY = 8
_INSERT = insert(posts)
_UPSERT = _INSERT.on_conflict_do_update(
    index_elements=["site", "id"],
    set_={column.name: column for column in _INSERT.excluded if column.name != "seq"},
).returning(posts.c.site, posts.c.id, posts.c.seq)


def record(connection: Connection, scans: Sequence[Scan], now: float, origin: Origin = "feed") -> None:
    """Store posts, each in the place of its earlier text. `store.flags` decides what is flagged."""
    latest = {scan.post.key: scan for scan in scans}
    if not latest:
        return
    before = by_key(connection, [scan.post for scan in scans])
    judged = labels.labelled_among(connection, latest.keys())
    rows = {key: _row(scan, before.get(key), now, origin) for key, scan in latest.items()}
    for key in judged:
        rows[key] |= _labels(connection, rows[key], key, is_new=key not in before)
    seqs = {f"{site}/{id}": seq for site, id, seq in connection.execute(_UPSERT, list(rows.values()))}
    readings.record(connection, {seqs[key]: scan.post for key, scan in latest.items()})
    for key in judged:
        labels.pass_on(connection, latest[key].post, rows[key]["preview_hash"])


def set_score(connection: Connection, old: Row[Any], scan: Scan, origin: Origin) -> None:
    """Store a new score for a text that has not changed."""
    connection.execute(posts.update().filter_by(seq=old.seq), _score_columns(scan, old, origin))


def _row(scan: Scan, old: Row[Any] | None, now: float, origin: Origin) -> dict[str, Any]:
    post, preview_hash, feedback = scan.post, None, None
    if old and old.text_hash == post.text_hash:
        preview_hash, feedback = old.preview_hash, old.feedback
    elif old and (old.stage, scan.stage) == ("preview", "full") and completes(post, post_of(old)):
        preview_hash, feedback = old.text_hash, old.feedback
    return {
        **{name: getattr(post, name) for name in PLAIN_FIELDS},
        **_score_columns(scan, old, origin),
        "created_at": post.created_at.timestamp() if post.created_at else None,
        "text_hash": post.text_hash,
        "preview_hash": preview_hash,
        "edit": msgspec.json.encode(scan.edit).decode() if scan.edit else None,
        "stage": scan.stage,
        "deleted": False,
        "seen_at": scan.seen_at,
        "scored_at": now,
        "label": None,
        "last_label": None,
        "feedback": feedback,
    }


def _score_columns(scan: Scan, old: Row[Any] | None, origin: Origin) -> dict[str, Any]:
    if old and old.flagged_at == scan.flagged_at:
        origin, delay = old.origin, old.flag_delay
    else:
        delay = scan.flagged_at - scan.seen_at if scan.flagged_at and origin == "feed" else None
    return {
        "p_spam": scan.score.p_spam,
        "verdict": scan.score.verdict,
        "clues": msgspec.json.encode(_strongest(scan.score.clues)).decode(),
        "flagged_at": scan.flagged_at,
        "flag_delay": delay,
        "origin": origin,
    }


def _labels(connection: Connection, row: dict[str, Any], key: str, *, is_new: bool) -> dict[str, Any]:
    found: dict[str, Any] = {}
    if ours := labels.latest(connection, key):
        same_text = ours.text_hash in (row["text_hash"], row["preview_hash"])
        found |= {"label": ours.label if same_text else None, "last_label": ours.label}
    if is_new and (theirs := labels.latest(connection, key, "charcoal")):
        found["feedback"] = theirs.label
    return found


def _strongest(clues: Sequence[Clue]) -> list[Clue]:
    spammy = [clue for clue in clues if clue.weight > 0]
    return spammy[:CLUES_KEPT_EACH_WAY] + [clue for clue in clues if clue.weight < 0][-CLUES_KEPT_EACH_WAY:]
