"""metasmoke's reports, and which of them labels a post."""

from collections.abc import Iterable

import msgspec

from sdml.post import Label, Post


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
