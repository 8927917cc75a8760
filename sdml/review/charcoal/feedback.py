"""Operators' labels as feedback in metasmoke, for those who have chosen that."""

import time
from collections.abc import Mapping

lazy from sqlalchemy import Connection

from sdml.store import notes
from sdml.store.credentials import MetasmokeAccount
from sdml.store.database import Database
from sdml.store.state.charcoal import outbox
from sdml.store.state.charcoal.outbox import Write, WriteAction
from sdml.store.state.review import labels
from sdml.store.state.review.labels import Judgement, Labelling

QUEUED_UNTIL = "labels queued as feedback"
# Not "tpu", which would blacklist the author without asking. "other" covers too much to have a type.
TYPES: dict[Judgement | None, WriteAction] = {"spam": "tp", "ham": "fp"}


def queue_labels(state: Database, accounts: Mapping[str, MetasmokeAccount]) -> None:
    """Put each new label in the outbox once, whichever process gave it."""
    senders = {who: after for who, each in accounts.items() if (after := each.sends_labels_after) is not None}
    if not senders:
        return

    def queued_until(connection: Connection) -> int:
        return max(notes.read(connection, QUEUED_UNTIL, int) or 0, min(senders.values()))

    with state.read() as connection:
        if labels.last_revision(connection) <= queued_until(connection):
            return
    with state.write() as connection:
        for row in labels.after(connection, queued_until(connection)):
            if _is_sendable(row) and row.revision > senders.get(row.who, row.revision):
                _queue(connection, row)
        notes.write(connection, QUEUED_UNTIL, labels.last_revision(connection))


def still_stands(connection: Connection, write: Write) -> bool:
    last = labels.latest(connection, write.post.key)
    return bool(last and last.who == write.who and TYPES.get(last.label) == write.action)


def _is_sendable(row: Labelling) -> bool:
    return row.source == "operator" and row.trusted and row.label in TYPES and bool(row.post.link)


def _queue(connection: Connection, row: Labelling) -> None:
    """It takes the place of the operator's waiting feedback on the post, such as that on its preview."""
    own = [each for each in outbox.on_post(connection, row.post) if each.is_feedback and each.who == row.who]
    # An undo, perhaps a colleague's, can bring back a label from before its owner chose to send any.
    if row.undoes and TYPES[row.label] not in {each.action for each in own}:
        return
    for earlier in own:
        if earlier.progress == "waiting":
            outbox.advance(connection, earlier, "needless", "A later label took its place.", row.at)
    outbox.add(connection, row.who, TYPES[row.label], row.post, time.time() if row.undoes else row.at)
