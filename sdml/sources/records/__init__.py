"""Named values as posts, by the same rules and limits whether they come from a file or from the network."""

from datetime import datetime

import msgspec

from sdml.errors import SdmlError
from sdml.post import Post
from sdml.report import Report

# Stack Exchange allows 30,000 characters of Markdown, and 65,536 on a few sites.
MAX_POST_CHARACTERS = 1_000_000
# Room for the longest post with all of it escaped, or for a page of an API response on one line.
MAX_RECORD_BYTES = 8 << 20
MAX_NESTING = 32
# Of lines without a record, or of unusable records in a row.
MAX_BARREN = 100_000
TOO_LARGE = f"a record or a gap is past the limit of {MAX_RECORD_BYTES >> 20} MiB or {MAX_BARREN:,} lines"
TOO_DEEP = f"nested deeper than the limit of {MAX_NESTING} levels"


class Skipped(msgspec.Struct, frozen=True):
    """A record that is no usable post. `detail` may quote the file, so it is hostile text."""

    where: str  # such as "line 12", or "line 1, item 40" where a line holds many records
    reason: str
    detail: str = ""

    @property
    def cause(self) -> str:
        return f"{self.reason} ({self.detail})" if self.detail else self.reason

    def __str__(self) -> str:
        return f"{self.where}: {self.cause}"


class Survivor(msgspec.Struct, frozen=True, gc=False):
    """A post that has no label, but comes from a source that holds only what moderators let stand."""

    post: Post


class JudgedRecord(msgspec.Struct, frozen=True, gc=False):
    """A post with the label that an operator gave it, as `export --labels` writes it."""

    post: Post
    who: str
    at: datetime | None


Record = Post | Report | Survivor | JudgedRecord | Skipped
Located = tuple[str, Record]


class BadRecordError(Exception):
    """One record is unusable, and the rest of its file can still be read."""

    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(reason)
        self.reason, self.detail = reason, detail

    def at(self, where: str) -> Located:
        return where, Skipped(where, self.reason, self.detail)


class BadFileError(SdmlError):
    """The file cannot be read any further. The message leaves out the file's name."""


def checked(post: Post) -> Post:
    title, body = post.title or "", post.body or ""
    if len(title) + len(body) > MAX_POST_CHARACTERS:
        raise BadRecordError(f"longer than the limit of {MAX_POST_CHARACTERS:,} characters")
    if (not title or title.isspace()) and (not body or body.isspace()):
        raise BadRecordError("no title or body")
    return post


def survivor(post: Post, where: str) -> Located:
    try:
        return where, Survivor(checked(post))
    except BadRecordError as error:
        return error.at(where)
