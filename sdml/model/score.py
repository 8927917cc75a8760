"""What scoring says of a post."""

from collections.abc import Iterable, Sequence
from typing import Literal, Protocol

import msgspec

lazy from sdml.text.reading import Reading
lazy from sdml.text.words import Array

Verdict = Literal["spam", "unsure", "ham"]
REASONS = 4


class Clue(msgspec.Struct, frozen=True, gc=False):
    """One named piece of evidence. A post's log odds are the prior's plus its clues' weights."""

    kind: str  # "word", "domain", "phone", "reputation", "blocked phrase" and so on
    text: str  # what the clue points at, as normalized; empty when it is about the whole post
    weight: float  # in natural log odds; above zero speaks for spam

    def __str__(self) -> str:
        """The clue in plain words. It quotes the post, so it is hostile text."""
        return f'{self.kind} "{self.text}"' if self.text else self.kind


class Score(msgspec.Struct, frozen=True, gc=False):
    p_spam: float
    p_ham: float
    log_odds: float
    verdict: Verdict
    clues: tuple[Clue, ...] = ()  # when asked for: all of them, from most spam-like to most ordinary


class Adviser(Protocol):
    """Evidence that changes between one model and the next: the memory of judged posts, or the lists."""

    def clues(self, readings: Sequence[Reading], odds: Array) -> Iterable[tuple[int, Clue]]:
        """Clues to add to the posts' log odds so far, each with the index of its post."""


def reasons(clues: Sequence[Clue]) -> str:
    """The top clues for spam, on one line. The baseline says nothing, nor does a stored flag's length."""
    telling = [clue for clue in clues if clue.weight > 0 and not clue.kind.startswith(("baseline", "length"))]
    return ", ".join(map(str, telling[:REASONS]))
