"""Giving a label and taking it back. Every interface that an operator uses comes through here.

A write says what the operator saw, and is refused if that is no longer so. It also names its action, so that
sending it again changes nothing, and so that undo takes back that action and no other.
"""

import time
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection

from sdml.clock import duration
from sdml.errors import SdmlError
from sdml.model import edits
from sdml.post import Post
from sdml.store.state.posts import scanned
from sdml.store.state.review import labels
from sdml.store.state.review.labels import Judgement, Labelling

LABEL_WORDS = {"spam": "spam", "ham": "not spam", "other": "other", None: "undecided"}


class Conflict(SdmlError):
    """A post is no longer as the operator saw it, so nothing was recorded."""


class TextChanged(Conflict):
    """The post was edited, or is no longer stored."""


class AlreadyDecided(Conflict):
    """Someone else's label came first."""

    def __init__(self, theirs: Sequence[Labelling]) -> None:
        others = f", and {len(theirs) - 1} more of these posts have a label" * (len(theirs) > 1)
        super().__init__(f"{describe(theirs[0])}{others}. Nothing was recorded.")
        self.theirs = theirs
        self.labels = {row.post.key: row.label for row in theirs}


class Seen(NamedTuple):
    """A post as an operator had it before them: its text, and the label that it showed."""

    site: str
    id: int
    text_hash: str
    label: Judgement | None = None

    @property
    def key(self) -> str:
        return f"{self.site}/{self.id}"

    @classmethod
    def of(cls, post: Post, label: Judgement | None = None) -> Seen:
        return cls(post.site or "", post.id or 0, post.text_hash, label)


class Undone(NamedTuple):
    reopened: list[Post]
    overruled: list[Labelling]  # labels given since, which stay


def describe(row: Labelling, what: str = "") -> str:
    what = what or (row.post.link or "this text").removeprefix("https://")
    did = f"marked {what} {LABEL_WORDS[row.label]}" if row.label else f"took back the label on {what}"
    return f"{row.who} {did} {duration(time.time() - row.at)} ago"


def decide(
    connection: Connection,
    seen: Sequence[Seen],
    label: Judgement | None,
    *,
    who: str,
    action: str,
    trusted: bool = False,
    override: bool = False,
) -> list[Post]:
    """Label all of these posts or none, and return those whose label the action changed.

    With `override` it replaces labels that the operator has not seen. It never labels an unseen text.
    """
    if done := _written_by(connection, action):
        return [row.post for row in done.values()]
    rows, theirs = [], []
    for each in dict.fromkeys(seen):
        row = scanned.get(connection, each.site, each.id)
        if row is None or each.text_hash not in (row.text_hash, row.preview_hash):
            raise TextChanged(
                "The text changed while you were reading, so nothing was recorded. Read it again."
            )
        rows.append(row)
        if row.label != each.label and (last := labels.latest(connection, each.key)):
            theirs.append(last._replace(label=row.label))
    if theirs and not override:
        raise AlreadyDecided(theirs)
    changed = []
    for row in rows:
        post, edit = scanned.post_of(row), scanned.edit_of(row)
        # Spam that an editor added is theirs, and says nothing of the post's author or their words.
        by_editor = label == "spam" and any(clue.kind == edits.CLUE for clue in scanned.clues_of(row))
        part = edit.as_post(post) if edit and by_editor else None
        if labels.record(connection, post, label, who=who, trusted=trusted, action=action, teaches=part):
            changed.append(post)
    return changed


def decide_pasted(
    connection: Connection,
    post: Post,
    seen: Judgement | None,
    label: Judgement | None,
    *,
    who: str,
    action: str,
    trusted: bool,
) -> None:
    """The same for a text that is no stored post, and was `seen` with that label."""
    if not _written_by(connection, action):
        if (last := labels.latest(connection, post.key)) and last.label != seen:
            raise AlreadyDecided([last])
        labels.record(connection, post, label, who=who, trusted=trusted, action=action)


def undo(connection: Connection, action: str, *, who: str) -> Undone:
    """Restore what stood before an action. Asking again gives the same answer, and writes nothing."""
    undone = Undone([], [])
    for key, first in _written_by(connection, action).items():
        log = [row for row in labels.history(connection, key) if row.source == "operator"]
        if any(row.undoes == action for row in log):
            undone.reopened.append(first.post)
        elif log[0].action != action:
            undone.overruled.append(log[0])
        else:
            earlier = next((row for row in log if row.revision < first.revision), None)
            restored = earlier or first._replace(label=None, action=None)
            if not restored.label:
                restored = restored._replace(who=who, at=time.time())
            labels.append(connection, restored._replace(undoes=action))
            if stored := scanned.get(connection, first.post.site or "", first.post.id or 0):
                labels.pass_on(connection, scanned.post_of(stored), stored.preview_hash)
            undone.reopened.append(first.post)
    return undone


def _written_by(connection: Connection, action: str) -> dict[str, Labelling]:
    """An action's first row about each post, oldest first. Later ones restore or pass on its label."""
    first = {row.post.key: row for row in labels.rows(connection, labels.labels.c.action == action)}
    return dict(sorted(first.items(), key=lambda pair: pair[1].revision))
