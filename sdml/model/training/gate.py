"""Whether a new model may replace the active one."""

from dataclasses import dataclass

import numpy as np

from sdml.model.artifact import Fit, HeldOut, Starter
from sdml.model.bayes import log_odds
from sdml.model.counts.likelihoods import Likelihoods
from sdml.model.training.held_out import sample_ratios
from sdml.model.training.probes import ORDINARY
from sdml.model.training.sample import Sample
from sdml.post import Post
from sdml.text.words import Array

MOST_CHECKED = {"spam": 500, "ham": 2000}
# Near misses alone are flagged about one time in ten by a sound model.
FLOOD = 0.25
MOST_CORRECTED = 1 / 3
# The most that a kind of the starter's spam may lose of its share caught, and that its ordinary posts may
# gain.
MOST_FORGOTTEN, MOST_NEW_ALARMS = 0.03, 0.01


@dataclass(frozen=True)
class Check:
    """Posts that a model was scored on as if it had not seen them. Its successor is scored on the same."""

    posts: list[Post]
    ratios: np.ndarray

    def without_corrected(self, corpus: dict[str, Post]) -> Check:
        """Less the posts whose labels have changed since, unless so many have that it looks like damage."""
        kept = np.flatnonzero([corpus.get(post.key, post).label == post.label for post in self.posts])
        if len(kept) < (1 - MOST_CORRECTED) * len(self.posts):
            return self
        return Check([self.posts[index] for index in kept], self.ratios[kept])

    def figures(self, prior: float) -> HeldOut:
        spam = np.array([post.label == "spam" for post in self.posts], bool)
        flagged = log_odds(prior, self.ratios) > 0
        return HeldOut(*(int(chosen.sum()) for chosen in (spam, spam & flagged, ~spam, ~spam & flagged)))


def checked_among(spam: Array) -> Array:
    """Which of some posts to keep for the comparison: evenly spaced ones of each class."""
    chosen = []
    for label, most in MOST_CHECKED.items():
        members = np.flatnonzero(spam == (label == "spam"))
        size = min(most, len(members))
        chosen.append(members[np.arange(size) * len(members) // max(size, 1)])
    return np.concatenate(chosen)


def why_worse(new: HeldOut, current: HeldOut) -> str | None:
    """What makes the new model worse, beyond chance and beyond a fair trade of one error for the other.

    >>> why_worse(HeldOut(500, 400, 2000, 4), HeldOut(500, 410, 2000, 2)) is None
    True
    >>> why_worse(HeldOut(500, 450, 2000, 60), HeldOut(500, 410, 2000, 2))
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


def why_forgetful(starter: Starter, likelihoods: Likelihoods, fit: Fit, prior: float) -> str | None:
    """What a model on top of the starter has lost, by the starter's probes."""
    probes = starter.probes
    kinds, before, offsets = (
        np.array([getattr(probe, name) for probe in probes]) for name in ("kind", "ratio", "offset")
    )
    after = sample_ratios(likelihoods, fit, Sample.of([probe.post for probe in probes])) + offsets
    for kind in np.unique(kinds).tolist():
        then, now = (np.mean(log_odds(prior, ratios[kinds == kind]) > 0) for ratios in (before, after))
        if now - then > MOST_NEW_ALARMS if kind == ORDINARY else then - now > MOST_FORGOTTEN:
            posts = "ordinary posts" if kind == ORDINARY else kind
            return f"it would flag about {now:.0%} of {posts} like the starter's, and not {then:.0%}"
    return None
