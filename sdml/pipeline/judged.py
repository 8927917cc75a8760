"""Moving people's labels between installations, as posts that say who judged them and when."""

import time
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import BinaryIO

import msgspec

from sdml.post import Post
from sdml.store.database import Storage
from sdml.store.state.review import labels

# The state database's lock also holds up flags, so it is taken for this many labels at a time.
WRITTEN_AT_ONCE = 200


def export_labels(storage: Storage, file: BinaryIO) -> None:
    """Write each post that an operator holds to be spam or ham, in the order of the labels.

    Charcoal's feedback is left out, since an import would give it an operator's rank.
    """
    with storage.state.read() as connection:
        standing = sorted(labels.standing(connection).values(), key=lambda row: row.revision)
    for row in standing:
        if row.source == "operator" and row.label in ("spam", "ham"):
            given = {
                "label": row.label,
                "labelled_by": row.who,
                "labelled_at": datetime.fromtimestamp(row.at, UTC),
            }
            file.write(msgspec.json.encode(msgspec.structs.asdict(row.post) | given) + b"\n")


def import_labels(storage: Storage, judged: Sequence[tuple[Post, str, datetime | None]]) -> None:
    """Record labels with who gave them and when. One that was given or taken back here since then stands."""
    for start in range(0, len(judged), WRITTEN_AT_ONCE):
        with storage.state.write() as connection:
            for post, who, when in judged[start : start + WRITTEN_AT_ONCE]:
                here = labels.latest(connection, post.key)
                if post.label and not (here and (when is None or here.at > when.timestamp())):
                    at = min(when.timestamp(), time.time()) if when else None
                    labels.record(
                        connection, msgspec.structs.replace(post, label=None), post.label, who=who, at=at
                    )
