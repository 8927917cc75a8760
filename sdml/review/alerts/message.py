"""An alert's words. Only the posts' own addresses and the review page's are links in it. Pure."""

import re

from sdml.review.desk import Wave
from sdml.review.wording import byline, heading, percent
from sdml.store.state.posts.search import ScannedPost
from sdml.text.printable import printable

MOST_LISTED = 10
# Chat services read these as mentions, links or formatting.
_DEFUSED = str.maketrans("@<>[]`*_~|\\", "＠‹›()'∗‗∼¦⧵")


def message(wave: Wave, page_url: str) -> tuple[str, str]:
    """A title and a body."""
    lead = wave.lead
    lines = [_lines(item) for item in wave.members[:MOST_LISTED]]
    if unlisted := len(wave.members) - len(lines):
        lines.append(f"and {unlisted} more")
    if lead.reasons:
        lines.append(f"Why: {defuse(lead.reasons, longest=400)}")
    if len(wave.members) == 1:
        title, review = f"Likely spam on {lead.post.site}", f"{page_url}posts/{lead.post.key}"
    else:
        title, review = (
            f"Spam wave: {wave.summary}, {defuse(wave.reason)}",
            f"{page_url}?open={lead.post.key}",
        )
    return title, "\n".join([*lines, f"Review: {review}"])


def defuse(text: str, longest: int = 200) -> str:
    """A spammer's words, unable to ping a channel or become a link.

    >>> defuse("@here [buy](https://pills.example)")
    '＠here (buy)(https(:)//pills(.)example)'
    """
    return re.sub(r"\.(?=\w)|:(?=//)", r"(\g<0>)", printable(text[:longest]).translate(_DEFUSED))


def _lines(item: ScannedPost) -> str:
    what = f"{percent(item.p_spam)} {defuse(heading(item.post))}{' (deleted)' * item.deleted}"
    return f"{what}\nby {defuse(byline(item.post))}\n{item.post.link}"
