"""A trained model, and what is recorded about it."""

from dataclasses import dataclass, field
from datetime import UTC, datetime

import msgspec
import numpy as np

from sdml.model.counts import Counts
from sdml.model.tables import Table
from sdml.model.vocabulary import Vocabulary

Weights = dict[str, float]  # by feature; "base" is the constant


@dataclass(frozen=True)
class Fit:
    """Everything that is fitted rather than counted."""

    tokens: dict[str, Table]  # a weight for each token, by source
    fields: tuple[Weights, Weights]  # from a title's or a body's features to its log-likelihood ratio
    passage: Weights  # the same for a body's worst passage alone
    together: Weights  # from those two ratios to the post's
    preview: Weights  # the same, when the body is cut short
    stretch: Weights = field(default_factory=dict)  # for a body's worst stretch alone
    glances: tuple[Weights, ...] = ()  # for the whole and the stretch, before the passage has been read


@dataclass(frozen=True)
class Model:
    counts: Counts
    fit: Fit


@dataclass(frozen=True)
class Starter:
    vocabulary: Vocabulary
    fit: Fit
    fingerprints: np.ndarray  # of the posts that it was built from, so that none is taken for unseen


class Figures(msgspec.Struct, frozen=True):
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
    created_at: float
    tokenizer: int
    starter: str | None  # which starter model it builds on
    own_weights: bool = False
    prior_spam: float | None = None
    spam: int = 0  # the corpus's posts in it
    ham: int = 0
    through: int = 0  # the last corpus row in it
    revision: int = 0  # the last verdict in it
    held_out: Figures = Figures()

    @property
    def starter_alone(self) -> bool:
        return self.prior_spam is None

    def __str__(self) -> str:
        name = f"model {self.id} of {datetime.fromtimestamp(self.created_at, UTC):%Y-%m-%d %H:%M} UTC"
        if self.starter_alone:
            return f"{name}: the starter model alone."
        base = (
            ("on top of the starter's counts" if self.starter else "with no starter")
            if self.own_weights
            else "with the starter's counts and weights"
        )
        figures = f"\n  Held out, at a prior of {self.prior_spam}, it {self.held_out}."
        return (
            f"{name}: {self.spam:,} spam and {self.ham:,} ham, {base}.{figures * bool(self.spam + self.ham)}"
        )
