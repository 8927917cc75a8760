"""Building a model from a corpus's counts, a sample of its posts and, if wanted, the starter."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from sdml.errors import SdmlError
from sdml.model.artifact import Model, Starter
from sdml.model.counts.counts import Counts, scaled
from sdml.model.counts.tables import Table
from sdml.model.counts.vocabulary import Vocabulary, add_vocabularies
from sdml.model.training.adaptation import adapt
from sdml.model.training.fit import Advance, fit
from sdml.model.training.sample import Sample
from sdml.model.training.stack import FEWEST_HAM
from sdml.model.training.token_weights import Spread
from sdml.text.tokens import WORD_FAMILIES
from sdml.text.words import Array

# The most tokens that a model keeps in each table.
LIMITS = {
    "word": 400_000,
    "pair": 1_200_000,
    "site word": 800_000,
    "contact": 400_000,
}
# A corpus's spam counts for at most this share of the starter's in the likelihoods. More would make the words
# of every kind of spam that it lacks look rare: at 0.3, one large campaign cost the help lines 4 points.
MOST_SPAM = 0.15


class Sizes(NamedTuple):
    spam: int
    ordinary: int  # ham that is no near miss


FEWEST = Sizes(spam=5, ordinary=FEWEST_HAM)


@dataclass(frozen=True)
class Built:
    vocabulary: Vocabulary
    model: Model
    held_out: Array  # each sampled post's log-likelihood ratio, had the model not seen it
    shares: tuple[float, ...]  # as in `Sample`


def build(
    own: Vocabulary,
    sizes: Sizes,
    sample: Sample,
    starter: Starter | None,
    spread: Spread = map,
    advance: Advance = lambda steps: None,
) -> Built:
    if starter:
        # Only the corpus is pruned. Beside a large one, the words of the starter's spam would be the rarest.
        own = own.pruned(
            {name: most - len(starter.vocabulary.counts[name].keys) for name, most in LIMITS.items()}
        )
        vocabulary = add_vocabularies([starter.vocabulary, own])
        shares = _shares(own.counts, starter.vocabulary.counts)
        counts = _reweighed(vocabulary.counts, own.counts, scaled(own.counts, np.array(shares)))
        sample = replace(sample.counted_again(starter.fingerprints), shares=shares)
        fitted, ratios = adapt(counts, starter, sample, spread)
        return Built(vocabulary, Model(counts, fitted), ratios, shares)
    _require_enough(sizes)
    vocabulary = own.pruned(LIMITS)
    fitted, ratios = fit(vocabulary.counts, sample.favouring_recent(), spread, advance)
    return Built(vocabulary, Model(vocabulary.counts, fitted), ratios, sample.shares)


def _shares(own: Counts, starter: Counts) -> tuple[float, ...]:
    mine, theirs = (counts["word"].values.sum(0) for counts in (own, starter))
    return tuple(
        np.where(
            [False, True, False, True], np.minimum(MOST_SPAM * theirs / np.maximum(mine, 1), 1), 1
        ).tolist()
    )


def _reweighed(counts: Counts, part: Counts, weighed: Counts) -> Counts:
    def reweighed(name: str) -> Table:
        table = counts[name]
        excess = Table(part[name].keys, part[name].values - weighed[name].values)
        return Table(table.keys, (table.values - excess.get(table.keys)).clip(0).astype(np.float32))

    return counts | {name: reweighed(name) for name in (*WORD_FAMILIES, "total")}


def _require_enough(sizes: Sizes) -> None:
    if sizes.spam < FEWEST.spam:
        raise SdmlError(
            f"Only {sizes.spam} spam posts are stored, and training needs {FEWEST.spam}. "
            "Run 'sdml fetch metasmoke' or 'sdml import', or set starter = true."
        )
    if sizes.ordinary < FEWEST.ordinary:
        raise SdmlError(
            f"Only {sizes.ordinary} ordinary posts are stored, and training needs {FEWEST.ordinary} "
            "(metasmoke's ham is all near misses, and does not count). "
            "Run 'sdml fetch ordinary', or set starter = true."
        )
