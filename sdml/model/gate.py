"""Whether a new model may replace the active one."""

from dataclasses import dataclass

import numpy as np

from sdml.model.bayes import log_odds
from sdml.model.model import Figures
from sdml.post import Post
from sdml.text.words import Array

MOST_CHECKED = {"spam": 500, "ham": 2000}
# Near misses alone are flagged about one time in ten by a sound model.
FLOOD = 0.25
MOST_CORRECTED = 1 / 3


@dataclass(frozen=True)
class Check:
    """Posts that a model was scored on as if it had not seen them. Its successor is scored on the same."""

    posts: list[Post]
    ratios: np.ndarray

    def without_corrected(self, corpus: dict[str, Post]) -> "Check":
        """Less the posts whose labels have changed since, unless so many have that it looks like damage."""
        kept = np.flatnonzero([corpus.get(post.key, post).label == post.label for post in self.posts])
        if len(kept) < (1 - MOST_CORRECTED) * len(self.posts):
            return self
        return Check([self.posts[index] for index in kept], self.ratios[kept])

    def figures(self, prior: float) -> Figures:
        spam = np.array([post.label == "spam" for post in self.posts], bool)
        flagged = log_odds(prior, self.ratios) > 0
        return Figures(*(int(chosen.sum()) for chosen in (spam, spam & flagged, ~spam, ~spam & flagged)))


def checked_among(spam: Array) -> Array:
    """Which of some posts to keep for the comparison: evenly spaced ones of each class."""
    chosen = []
    for label, most in MOST_CHECKED.items():
        members = np.flatnonzero(spam == (label == "spam"))
        size = min(most, len(members))
        chosen.append(members[np.arange(size) * len(members) // max(size, 1)])
    return np.concatenate(chosen)


def why_worse(new: Figures, current: Figures) -> str | None:
    """What makes the new model worse, beyond chance and beyond a fair trade of one error for the other.

    >>> why_worse(Figures(500, 400, 2000, 4), Figures(500, 410, 2000, 2)) is None
    True
    >>> why_worse(Figures(500, 450, 2000, 60), Figures(500, 410, 2000, 2))
    'it raises far more false alarms'
    """

    def clearly_more(errors: int, before: int, at_least: float) -> bool:
        return errors - before > max(3 * (errors + before) ** 0.5, at_least)

    if clearly_more(new.false_alarms, current.false_alarms, 0.004 * new.ham):
        return "it raises far more false alarms"
    missed_more = clearly_more(new.spam - new.caught, current.spam - current.caught, 0.1 * new.spam)
    if missed_more and not clearly_more(current.false_alarms, new.false_alarms, 0.02 * new.ham):
        return "it misses far more spam"
    return None
