"""What sdml says in chat, each time in one line. Pure.

Whatever comes from a post or from another user goes through `inert`. The only links are sdml's own, to posts.
"""

import re
from collections.abc import Sequence

from sdml.errors import SdmlError
from sdml.model.score import Clue, reasons
from sdml.post import Post
from sdml.review.alerts.message import defuse
from sdml.review.desk import Wave
from sdml.review.wording import excerpt, percent
from sdml.settings.live import HOST_PATTERN
from sdml.store.database import StorageError

SIGNATURE = "[ sdml ]"
LONGEST_LINE = 500
MOST_CLUES = 8
# Room for a wave's heading, one post's text and its reasons. The links get the rest.
WAVE_LINKS = 260
_OWN_LINK = re.compile(r"\[([\w.-]+)\]\((https://[^)]+)\)")


def inert(text: str, longest: int = 150) -> str:
    """Text that pings nobody and becomes no link or formatting, also where chat decodes entities.

    >>> inert("@mod see www.pills.example &#64;all"), inert("a long title", 7)
    ('＠mod see www(.)pills(.)example ＆#64;all', 'a long…')
    """
    return fit(re.sub(r"&(?=#?\w+;)", "＆", defuse(text, longest + 1)), longest)


def fit(text: str, longest: int = LONGEST_LINE) -> str:
    """Chat counts as JavaScript does, so an emoji is two characters."""
    units = text.encode("utf-16-le")
    return text if len(units) <= 2 * longest else units[: 2 * longest - 2].decode("utf-16-le", "ignore") + "…"


def link(post: Post) -> str:
    name = (post.site or "").removesuffix(".com").removesuffix(".stackexchange")
    return f"[{name}]({post.link})" if re.match(HOST_PATTERN, post.site or "") else inert(post.key)


def pieces(line: str) -> list[tuple[str, str]]:
    """One of sdml's lines as chat shows it: runs of words, each with its address if it is a link.

    >>> pieces(":12 See [diy](https://diy.stackexchange.com/a/1).")
    [('See ', ''), ('diy', 'https://diy.stackexchange.com/a/1'), ('.', '')]
    """
    first, *rest = _OWN_LINK.split(re.sub(r"^:\d+ ", "", line))
    found = [(first, "")]
    for name, address, words in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        found += [(name, address), (words, "")]
    return found


def about(post: Post, longest: int = 100) -> str:
    """An answer's title is its question's, so its own words stand in."""
    words = post.own_title or excerpt(post)
    author = f" by {inert(post.author, 30)}" if post.author else ""
    return f"{'answer ' * (post.kind == 'answer')}“{inert(words, longest)}”{author}"


def flag_line(wave: Wave) -> tuple[str, list[Post]]:
    """The line, and the posts that a reply to it labels: only those that it links."""
    lead = wave.lead
    if len(wave.members) == 1:
        line = f"{SIGNATURE} {percent(lead.p_spam)} spam on {link(lead.post)}: {about(lead.post)}."
        return _with_reasons(line, lead.reasons), [lead.post]
    # An established author may only be quoting the spam, and so takes a look of their own on the page.
    posts = [
        lead.post,
        *(item.post for item in wave.members if item is not lead and wave.starts_ticked(item)),
    ]
    while len(posts) > 1 and len(", ".join(map(link, posts))) > WAVE_LINKS:
        posts.pop()
    rest = f" and {more} more" if (more := len(wave.members) - len(posts)) else ""
    line = (
        f"{SIGNATURE} Wave of {wave.summary}, {inert(wave.reason, 45)}: {', '.join(map(link, posts))}{rest}. "
        f"{percent(lead.p_spam)} spam: {about(lead.post, 40)}."
    )
    return _with_reasons(line, lead.reasons), posts


def _with_reasons(line: str, why: str) -> str:
    """With as many whole reasons as there is room for."""
    whole = f"{line} Reasons: {inert(why, 200)}" if why else line
    cut = fit(whole)
    return cut.rpartition(", ")[0] if cut != whole and ", " in cut[len(line) :] else cut


def refusal(error: SdmlError) -> str:
    """A room is public, so it is not told of the machine's files."""
    return (
        "sdml cannot use its database just now."
        if isinstance(error, StorageError)
        else inert(str(error), 400)
    )


def score_words(p_spam: float, verdict: str, clues: Sequence[Clue]) -> str:
    why = reasons(clues) if verdict != "ham" else ""
    outcome = {"spam": "flagged", "unsure": "unsure", "ham": "looks fine"}[verdict]
    return f"{percent(p_spam)} spam, {outcome}.{f' Reasons: {inert(why, 200)}' * bool(why)}"


def why_words(p_spam: float, clues: Sequence[Clue]) -> str:
    strongest = sorted(clues, key=lambda clue: -abs(clue.weight))[:MOST_CLUES]
    weighed = (f"{clue.weight:+.1f} {inert(str(clue), 50)}" for clue in strongest)
    return f"{percent(p_spam)} spam. In log odds: {', '.join(weighed)}"
