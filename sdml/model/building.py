"""Building a model from a corpus's counts, a sample of its posts and, if wanted, the starter."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sdml.errors import SdmlError
from sdml.model.model import Fit, Starter
from sdml.model.presence import Spread
from sdml.model.sample import Sample
from sdml.model.training import fit, held_out_ratios
from sdml.model.vocabulary import Vocabulary, add_vocabularies
from sdml.text.words import Array

# The most tokens that a model keeps in each table.
LIMITS = {
    "word": 400_000,
    "pair": 1_200_000,
    "shape": 300_000,
    "spelling": 900_000,
    "site word": 800_000,
    "contact": 400_000,
}


class Sizes(NamedTuple):
    spam: int
    ordinary: int  # ham that is no near miss


FEWEST = Sizes(spam=5, ordinary=50)
ENOUGH_TO_REFIT = Sizes(spam=2000, ordinary=5000)


@dataclass(frozen=True)
class Built:
    vocabulary: Vocabulary
    fit: Fit
    own_weights: bool
    held_out: Array  # each sampled post's log-likelihood ratio, had the model not seen it


def build(
    own: Vocabulary,
    sizes: Sizes,
    sample: Sample,
    starter: Starter | None,
    spread: Spread = map,
    advance: Callable[[int], None] = lambda steps: None,
) -> Built:
    if not starter:
        _require_enough(sizes)
    vocabulary = (add_vocabularies([starter.vocabulary, own]) if starter else own).pruned(LIMITS)
    if starter:
        sample = sample.counted_again(starter.fingerprints)
        ham_bodies = sum(
            bool(reading.body.text) for reading in sample.take(np.flatnonzero(~sample.spam)).readings
        )
        if sizes.spam < ENOUGH_TO_REFIT.spam or min(sizes.ordinary, ham_bodies) < ENOUGH_TO_REFIT.ordinary:
            return Built(
                vocabulary,
                starter.fit,
                False,
                held_out_ratios(vocabulary.counts, starter.fit, sample, spread),
            )
    fitted, ratios = fit(vocabulary.counts, sample, spread, advance)
    return Built(vocabulary, fitted, True, ratios)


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
