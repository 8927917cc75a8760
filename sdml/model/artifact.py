"""A trained model, and what is recorded about it."""

import math
from dataclasses import dataclass, field
from datetime import UTC, datetime

import msgspec
import numpy as np

from sdml.model.counts.counts import Counts
from sdml.model.counts.tables import Table
from sdml.model.counts.vocabulary import Vocabulary
from sdml.post import Post

Weights = dict[str, float]  # by feature, and "bias"


@dataclass(frozen=True)
class Fit:
    """Everything that is fitted rather than counted."""

    tokens: dict[str, Table]  # a weight for each token, by view and family
    hypotheses: dict[str, Weights] = field(default_factory=dict)  # see combine.py
    least_window: float = -math.inf  # a long body's worst window is read closely from this sum on
    whole: tuple[str, ...] = ()  # which of "title" and "body" are also read together, as one text


@dataclass(frozen=True)
class Model:
    counts: Counts
    fit: Fit


class Probe(msgspec.Struct, frozen=True, array_like=True):
    """Stands in for a post that the starter learned from, with word pairs drawn from others of its kind.

    A change to the model moves the probe's score about as it would move the post's.
    """

    kind: str  # "ordinary", or a kind of spam
    post: Post
    ratio: float  # the real post's log-likelihood ratio, held out
    offset: float  # from the probe's ratio under the starter model to that


@dataclass(frozen=True)
class Starter:
    vocabulary: Vocabulary
    fit: Fit
    probes: list[Probe]
    fingerprints: np.ndarray  # of the posts that it was built from, so that none is taken for unseen


class HeldOut(msgspec.Struct, frozen=True):
    """How a model did on held-out posts, at the threshold for a flag."""

    spam: int = 0
    caught: int = 0
    ham: int = 0
    false_alarms: int = 0

    def __str__(self) -> str:
        return f"flagged {self.caught:,} of {self.spam:,} spam and {self.false_alarms:,} of {self.ham:,} ham"


class ModelRecord(msgspec.Struct, frozen=True, kw_only=True):
    id: int = 0
    active: bool = False
    pinned: bool = False  # an operator went back to it, so newer models are not activated
    created_at: float
    tokenizer: int
    starter: str | None  # which starter model it builds on
    own_weights: bool = False  # whether the weights of the features were fitted on the corpus
    prior_spam: float | None = None
    spam: int = 0  # the corpus's posts in it
    ham: int = 0
    through: int = 0  # the last corpus row in it
    revision: int = 0  # the last label in it
    held_out: HeldOut = HeldOut()

    @property
    def starter_alone(self) -> bool:
        return self.prior_spam is None

    @property
    def inputs(self) -> tuple[object, ...]:
        """Two models with the same inputs are the same."""
        return self.tokenizer, self.starter, self.spam, self.ham, self.through, self.revision

    def __str__(self) -> str:
        name = f"model {self.id} of {datetime.fromtimestamp(self.created_at, UTC):%Y-%m-%d %H:%M} UTC"
        if self.starter_alone:
            return f"{name}: the starter model alone."
        base = "on top of the starter model" if self.starter else "with no starter"
        figures = f"\n  Held out, at a prior of {self.prior_spam}, it {self.held_out}."
        return (
            f"{name}: {self.spam:,} spam and {self.ham:,} ham, {base}.{figures * bool(self.spam + self.ham)}"
        )
