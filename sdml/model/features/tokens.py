"""Wording: the likelihoods of words and pairs, each token's fitted correction, and the site's words."""

from collections.abc import Callable, Iterator
from operator import attrgetter

import numpy as np

from sdml.model.batch import Batch, once
from sdml.model.combine import OUTRIGHT
from sdml.model.features.feature import Compute, Evidence, Feature, feature
from sdml.model.features.language import in_english
from sdml.model.views.wording import Wording
from sdml.text.tokens import WORD_FAMILIES
from sdml.text.words import Array

Part = Callable[[Batch], Wording]

# A weight starts low unless it is for the whole text, so that a small corpus falls back on that.
RATIO_START, START, WHOLE_START = 0.015, 0.1, 1.5


def correction_features(name: str, group: str) -> Iterator[Feature]:
    part: Part = attrgetter(name)

    @once
    def corrections(batch: Batch) -> Evidence:
        wording = part(batch)
        return wording.view.evidence(wording.corrections, wording.scales)

    yield from _for_spam(f"{name}: corrections for", group, START, part, corrections)
    yield Feature(f"{name}: corrections against", group, START, lambda batch: corrections(batch).below_zero())


def whole_features(name: str, tables: str, power: int) -> Iterator[Feature]:
    """Only a model of a corpus alone has these tables. A `power` of 2 makes their sum a mean."""

    @once
    def sums(batch: Batch) -> Evidence:
        if not batch.fit.whole:
            return Evidence(np.zeros(batch.size))
        view = batch.whole.view
        scales = {family: each**power for family, each in view.scales.items()}
        return view.evidence(view.entries(view.look_up(batch.fit.tokens, tables)), scales)

    yield Feature(f"whole: {name} for", "whole", WHOLE_START, lambda batch: sums(batch).above_zero())
    yield Feature(f"whole: {name} against", "whole", WHOLE_START, lambda batch: sums(batch).below_zero())


def ratio_features(name: str, group: str) -> Iterator[Feature]:
    part: Part = attrgetter(name)
    for family in WORD_FAMILIES:
        for_spam, against = (_ratios(part, family, side) for side in (np.maximum, np.minimum))
        yield from _for_spam(f"{name}: {family}s for", group, RATIO_START, part, once(for_spam))
        yield Feature(f"{name}: {family}s against", group, RATIO_START, against)


def _ratios(part: Part, family: str, side: np.ufunc) -> Compute:
    def compute(batch: Batch) -> Evidence:
        wording = part(batch)
        return wording.view.evidence(
            wording.view.entries({family: side(wording.ratios[family], 0)}), wording.scales
        )

    return compute


def _trust(batch: Batch, wording: Wording) -> Array:
    """In a language that the corpus has only spam in, every word looks like spam, even on its own site."""
    trust: Array = np.maximum(wording.familiarity, in_english(batch))
    return trust


def _for_spam(name: str, group: str, start: float, part: Part, compute: Compute) -> Iterator[Feature]:
    """Honest posts on health or money use spam's words too, so words with no contact are weighed apart.

    Without a contact, words in an unfamiliar language count on no site.
    """

    def with_contact(batch: Batch) -> Evidence:
        return compute(batch).above_zero().times(_trust(batch, part(batch)) * ~batch.lacks_contact)

    def alone(batch: Batch) -> Evidence:
        return compute(batch).above_zero().times(part(batch).familiarity * batch.lacks_contact)

    yield Feature(name, group, start, with_contact)
    if not name.startswith(("pitch", "anchor", "advert")):  # which always have a contact
        yield Feature(f"{name}, with no contact", group, start, alone)


def site_features(name: str, group: str) -> Iterator[Feature]:
    part: Part = attrgetter(name)

    def usual(batch: Batch, side: np.ufunc) -> Evidence:
        wording = part(batch)
        leaning = wording.view.entries({"word": side(wording.ratios["word"], 0)})["word"]
        return wording.view.evidence(
            {"word": np.minimum(wording.rarer_here, 0) * leaning}, wording.scales, "this site's word"
        )

    def off_topic(batch: Batch) -> Evidence:
        wording = part(batch)
        view = wording.view
        known = view.entries({"word": wording.ratios["word"] != 0})["word"]
        sums = view.sums({"word": np.maximum(wording.rarer_here, 0) * known}, wording.scales)
        # Honest people ask on the wrong site too, so this is nothing against a body that advertises nothing.
        return Evidence(np.log1p(view.by_post(sums)) * wording.familiarity * ~batch.lacks_contact)

    yield Feature(
        f"{name}: spam's words that the site uses", group, START, lambda batch: usual(batch, np.greater)
    )
    yield Feature(f"{name}: the site's other words", group, START, lambda batch: usual(batch, np.less))
    yield Feature(f"{name}: off this site's topic", group, START, off_topic)


def adaptation(name: str) -> Feature:
    """What a user's corpus adds to the starter model's corrections: see training/adaptation.py."""

    def compute(batch: Batch) -> Evidence:
        wording: Wording = attrgetter(name)(batch)
        view = wording.view
        evidence = view.evidence(view.entries(view.look_up(batch.fit.tokens, f"own {name}")), view.scales)
        return evidence.times(np.where(evidence.values > 0, _trust(batch, wording), 1))

    return Feature(f"{name}: the corpus's own corrections", OUTRIGHT, 1, compute)


@feature("only a preview", group="contact", start=-0.1)
def preview(batch: Batch) -> Evidence:
    return Evidence(batch.previews * 1.0)


FEATURES = (
    *whole_features("corrections", "whole", 1),
    *whole_features("mean ratio", "whole ratio", 2),
    *ratio_features("title", "title"),
    *correction_features("title", "title"),
    *site_features("title", "title"),
    *ratio_features("body", "body"),
    *correction_features("body", "body"),
    *ratio_features("passage", "passage"),
    *correction_features("passage", "passage"),
    *site_features("passage", "passage"),
    *correction_features("pitch", "passage"),
    *site_features("pitch", "passage"),
    *correction_features("anchor", "passage"),
    *correction_features("advert", "body"),
    adaptation("title"),
    adaptation("body"),
    preview,
)
