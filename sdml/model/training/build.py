"""Building a model from a corpus's counts, a sample of its posts and, if wanted, the starter."""

from dataclasses import dataclass
from typing import NamedTuple

from sdml.errors import SdmlError
from sdml.model.artifact import Fit, Starter
from sdml.model.counts.vocabulary import Vocabulary, add_vocabularies
from sdml.model.training.adaptation import adapt
from sdml.model.training.fit import Advance, fit
from sdml.model.training.sample import Sample
from sdml.model.training.token_weights import Spread
from sdml.text.words import Array

# The most tokens that a model keeps in each table.
LIMITS = {
    "word": 400_000,
    "pair": 1_200_000,
    "site word": 800_000,
    "contact": 400_000,
}


class Sizes(NamedTuple):
    spam: int
    ordinary: int  # ham that is no near miss


FEWEST = Sizes(spam=5, ordinary=15)


@dataclass(frozen=True)
class Built:
    vocabulary: Vocabulary
    fit: Fit
    held_out: Array  # each sampled post's log-likelihood ratio, had the model not seen it


def build(
    own: Vocabulary,
    sizes: Sizes,
    sample: Sample,
    starter: Starter | None,
    spread: Spread = map,
    advance: Advance = lambda steps: None,
) -> Built:
    if starter:
        vocabulary = add_vocabularies([starter.vocabulary, own]).pruned(LIMITS)
        return Built(
            vocabulary, *adapt(vocabulary.counts, starter, sample.counted_again(starter.fingerprints), spread)
        )
    _require_enough(sizes)
    vocabulary = own.pruned(LIMITS)
    return Built(vocabulary, *fit(vocabulary.counts, sample, spread, advance))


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
