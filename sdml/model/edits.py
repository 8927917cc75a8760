"""Text that a new user added to another's post, which the owner's standing must not excuse. Pure."""

import re
from html import unescape

import msgspec
from msgspec.structs import replace

from sdml.model.bayes import posterior
from sdml.model.score import Clue, Score
from sdml.post import Post

CLUE = "text added by a new user"
QUOTED_LENGTH = 120
# Enough to be among the clues that are stored and shown. It changes no verdict.
LEAST_WEIGHT = 5.0
# A whole link is one piece, so that old words wrapped in a new link count as added.
_PIECE = re.compile(r"<a\s[^<>]*>(?:[^<]|<(?!/?a[\s>]))*+</a>|<[^<>]*>|[^<\s]+")
_LAYOUT = re.compile(r"</?(?!a[\s>]|img\s)\w+[^<>]*>")
_TAG = re.compile(r'<a\s[^<>]*?href="([^"<>]*)"[^<>]*>|<[^<>]*>')
# Words are the owner's if this many in a row were there before. Fewer would match by chance.
_RUN = 3


class Edit(msgspec.Struct, frozen=True, kw_only=True):
    added: str  # HTML
    editor: str | None = None
    editor_id: int | None = None
    account_id: int | None = None
    reputation: int | None = None

    def as_post(self, post: Post) -> Post:
        """The added text alone, as the editor's, in the place of the post that it was added to."""
        return replace(
            post,
            title=post.title if post.kind == "answer" else None,
            body=self.added,
            author=self.editor,
            author_id=self.editor_id,
            account_id=self.account_id,
            reputation=self.reputation,
        )

    def is_in(self, body: str) -> bool:
        """Whether what was added has outlived later edits."""
        return set(_words(self.added)) <= set(_words(body))


def added_text(before: str, after: str) -> str:
    """The HTML that an edit brought in, in its own paragraphs and code blocks. It takes linear time.

    >>> added_text("<p>Turn it off and on.</p><p>Wait.</p>", "<p>Turn it off and on. Buy!</p><p>Wait.</p>")
    '<p> Buy! </p>'
    """
    old, new = _runs(_words(before)), _runs(_words(after))
    known = set(old)
    is_old = iter([any(run in known for run in new[at : at + _RUN]) for at in range(len(new) - _RUN + 1)])
    kept: list[str] = []
    for piece in _PIECE.findall(after):
        if not _LAYOUT.fullmatch(piece):
            kept += [piece] * (not next(is_old))
        elif piece.startswith("</") and kept and re.match(rf"<{re.escape(piece[2:-1])}[\s>]", kept[-1]):
            kept.pop()  # nothing new was in this element
        else:
            kept.append(piece)
    return " ".join(kept)


def with_edit(whole: Score, of_added: Score, edit: Edit) -> Score:
    """A post's score, raised by one more clue to at least that of its added text, if that is suspect."""
    gain = of_added.log_odds - whole.log_odds
    if of_added.verdict == "spam":
        # Even if the post is flagged without it, the clue must show: it keeps the blame from the owner.
        gain = max(gain, LEAST_WEIGHT)
    if gain <= 0 or of_added.verdict == "ham":
        return whole
    odds = whole.log_odds + gain
    quoted = " ".join(unescape(_TAG.sub(r" \1 ", edit.added)).split())[:QUOTED_LENGTH]
    clues = [Clue(CLUE, f"{edit.editor or 'anonymous'}: {quoted}", gain), *whole.clues]
    clues.sort(key=lambda clue: -clue.weight)
    return Score(float(posterior(odds)), float(posterior(-odds)), odds, of_added.verdict, tuple(clues))


def _words(html: str) -> list[str]:
    return [piece for piece in _PIECE.findall(html) if not _LAYOUT.fullmatch(piece)]


def _runs(words: list[str]) -> list[tuple[str, ...]]:
    padded = [""] * (_RUN - 1) + words + [""] * (_RUN - 1)
    return [tuple(padded[at : at + _RUN]) for at in range(len(padded) - _RUN + 1)]
