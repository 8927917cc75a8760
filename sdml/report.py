"""metasmoke's reports, and which of them labels a post."""

from collections.abc import Collection, Iterable
from datetime import datetime
from typing import Annotated, Literal

import msgspec

from sdml.post import Label, Post

# What Charcoal's feedback on a report comes to.
Consensus = Literal["spam", "ham", "vandalism", "conflict"]
_Id = Annotated[int, msgspec.Meta(gt=0, lt=2**53)]


class Report(msgspec.Struct, frozen=True, kw_only=True, gc=False):
    """One version of one report. Its post has no label while feedback is missing or in conflict."""

    post: Post
    id: int = 0
    reported_at: int = 0  # Unix seconds; zero when unknown, as in metasmoke's oldest rows
    updated_at: int | None = None
    conflict: bool = False

    @property
    def identity(self) -> int:
        """What tells the reports on one post apart: their ids or, in a table without ids, their times."""
        return self.id or -self.reported_at


class Feedback(msgspec.Struct, frozen=True, kw_only=True, gc=False):
    """One volunteer's word on a report, under the names of metasmoke's columns."""

    id: _Id
    report_id: _Id = msgspec.field(name="post_id")
    type: str = msgspec.field(name="feedback_type")
    user_id: _Id | None = None
    is_invalidated: bool | None = None
    created_at: datetime | None = None


def feedback_label(*, tp: bool, fp: bool, naa: bool) -> Label | None:
    """The label that the feedback agrees on. "Not an answer" says that a post is poor, but not spam.

    >>> feedback_label(tp=False, fp=True, naa=True), feedback_label(tp=True, fp=False, naa=True)
    ('ham', None)
    """
    if tp == (fp or naa):
        return None
    return "spam" if tp else "ham"


def winning_post(reports: Iterable[Report]) -> Post | None:
    """The post as the newest labelled one of its reports has it."""
    labelled = [report for report in reports if report.post.label]
    return max(labelled, key=lambda report: (report.reported_at, report.id)).post if labelled else None


def consensus(report: Report, types: Collection[str]) -> Consensus | None:
    """What a report's feedback, of these types, comes to.

    metasmoke counts vandalism as a true positive. Only the type "tp-" tells it from spam, and only "tpu",
    which blacklists the author, speaks against that.

    >>> caught = Report(post=Post(label="spam"))
    >>> consensus(caught, ["tpu-"]), consensus(caught, ["tp", "tp-"]), consensus(caught, ["tp-", "tpu"])
    ('spam', 'vandalism', 'spam')
    """
    if report.conflict:
        return "conflict"
    if report.post.label == "spam" and "tp-" in types and not blacklists(types):
        return "vandalism"
    return report.post.label


def blacklists(types: Collection[str]) -> bool:
    return "tpu" in types or "tpu-" in types
