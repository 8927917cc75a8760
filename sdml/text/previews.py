"""Telling a preview's own full text from an edit of it."""

import re
from html import unescape

from sdml.post import Post
from sdml.text.folding import fold
from sdml.text.markup import CODE_FOLLOWS, read_body

# Texts are compared by their runs of letters, since a summary's markup is not the rendered post's.
RUN = 5
MOST_MISSING = 0.2
LONGEST_COMPARED = 5000
_NOT_A_LETTER = re.compile(r"[\W_]+")
_LINK_TAG = re.compile(r"<(?:/?a|img)\b[^<>]*+>")


def completes(full: Post, preview: Post) -> bool:
    """Whether a full text is the one that the feed's preview was cut from.

    >>> preview = Post(title="Why won’t it boot?", body="It hangs at the lo ...")
    >>> completes(Post(title="Why won't it boot?", body="<p>It <b>hangs</b> at the logo.</p>"), preview)
    True
    >>> completes(Post(title="Why won't it boot?", body="<p>Buy cheap pills.</p>"), preview)
    False
    >>> completes(Post(body="<p>It hangs.</p><p>Buy cheap pills.</p>"), Post(body="It hangs."))
    False
    """
    summary, html = unescape(preview.body or "").rstrip(), full.body or ""
    visible = read_body(_LINK_TAG.sub("", html)).text
    shown, whole = _letters(summary), _letters(visible) + _letters(read_body(html).text)
    was_cut = summary.endswith(("...", "…"))
    return (
        _letters(full.own_title) == _letters(preview.own_title)
        and _is_mostly_in(shown, whole)
        and (was_cut or _is_mostly_in(_letters(visible.partition(CODE_FOLLOWS)[0]), shown))
    )


def _is_mostly_in(part: str, whole: str) -> bool:
    runs = [part[start : start + RUN] for start in range(max(len(part) - RUN, 0) + 1)]
    return part in whole or sum(run not in whole for run in runs) <= MOST_MISSING * len(runs)


def _letters(text: str) -> str:
    return _NOT_A_LETTER.sub("", fold(text[:LONGEST_COMPARED]))
