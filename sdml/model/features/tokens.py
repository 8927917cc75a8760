"""Wording: the likelihoods of words and pairs, each token's fitted correction, and the site's words."""

from collections.abc import Callable, Iterator
from operator import attrgetter

import numpy as np

from sdml.model.batch import Batch, once
from sdml.model.combine import OUTRIGHT
from sdml.model.features.feature import Evidence, Feature, feature
from sdml.model.features.language import in_english, passes_for_english
from sdml.model.views.wording import Wording
from sdml.text.tokens import WORD_FAMILIES

Part = Callable[[Batch], Wording]
Compute = Callable[[Batch], Evidence]


def correction_features(name: str, group: str, start: float) -> Iterator[Feature]:
    part: Part = attrgetter(name)

    def corrections(batch: Batch) -> Evidence:
        wording = part(batch)
        return wording.view.evidence(wording.corrections, wording.correction_scales * wording.chosen)

    return _both_ways(f"{name}: corrections", group, start, part, once(corrections))


@once
def _windows(batch: Batch) -> Evidence:
    view = batch.body.view
    return view.evidence(view.entries(batch.window_weights), view.scales)


def _both_ways(name: str, group: str, start: float, part: Part, compute: Compute) -> Iterator[Feature]:
    """Evidence for spam and against it are weighed apart."""
    yield from _for_spam(f"{name} for", group, start, part, compute)
    yield Feature(f"{name} against", group, start / 2, lambda batch: compute(batch).below_zero())


def ratio_features(name: str, group: str, start: float) -> Iterator[Feature]:
    part: Part = attrgetter(name)
    for family in WORD_FAMILIES:
        for_spam, against = (_ratios(part, family, side) for side in (np.maximum, np.minimum))
        yield from _for_spam(f"{name}: {family}s for", group, start, part, once(for_spam))
        yield Feature(f"{name}: {family}s against", group, start, against)


def _ratios(part: Part, family: str, side: np.ufunc) -> Compute:
    def compute(batch: Batch) -> Evidence:
        wording = part(batch)
        return wording.view.evidence(
            wording.view.entries({family: side(wording.ratios[family], 0)}), wording.scales
        )

    return compute


def _for_spam(name: str, group: str, start: float, part: Part, compute: Compute) -> Iterator[Feature]:
    """Honest posts on health or money use spam's words too, so words with no contact are weighed apart.

    In a language that the corpus has only spam in, every word looks like spam. Such words count only on a
    site that is in English. With no contact, they count only in Latin letters, and start at a tenth of the
    weight.
    """

    def with_contact(batch: Batch) -> Evidence:
        trusted = np.maximum(part(batch).familiarity, in_english(batch))
        return compute(batch).above_zero().times(trusted * ~batch.lacks_contact)

    def alone(batch: Batch) -> Evidence:
        return compute(batch).above_zero().times(part(batch).familiarity * batch.lacks_contact)

    def foreign(batch: Batch) -> Evidence:
        return (
            compute(batch)
            .above_zero()
            .times((1 - part(batch).familiarity) * passes_for_english(batch) * batch.lacks_contact)
        )

    yield Feature(name, group, start, with_contact)
    if not name.startswith("pitch"):  # which always has a contact
        yield Feature(f"{name}, with no contact", group, start, alone)
        yield Feature(f"{name}, unfamiliar and with no contact", group, start / 10, foreign)


def site_features(name: str, group: str, start: float) -> Iterator[Feature]:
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
        sums = view.sums({"word": np.maximum(wording.rarer_here, 0) * known})
        # In another language every word is off topic, which alone is no reason for a flag.
        return Evidence(
            np.log1p(view.by_post(sums * wording.scales)) * wording.familiarity * ~batch.lacks_contact
        )

    yield Feature(
        f"{name}: spam's words that the site uses", group, start, lambda batch: usual(batch, np.greater)
    )
    yield Feature(f"{name}: the site's other words", group, start, lambda batch: usual(batch, np.less))
    yield Feature(f"{name}: off this site's topic", group, start, off_topic)


def adaptation(name: str) -> Feature:
    """What a user's corpus adds to the starter model's corrections: see training/adaptation.py."""

    def compute(batch: Batch) -> Evidence:
        view = attrgetter(name)(batch).view
        evidence: Evidence = view.evidence(
            view.entries(view.look_up(batch.fit.tokens, f"own {name}")), view.scales
        )
        return evidence

    return Feature(f"{name}: the corpus's own corrections", OUTRIGHT, 1, compute)


@feature("code", group="body", start=-0.5)
def code(batch: Batch) -> Evidence:
    return Evidence(np.array(["<code" in (reading.post.body or "") for reading in batch.readings], float))


@feature("only a preview", group="contact", start=-0.1)
def preview(batch: Batch) -> Evidence:
    return Evidence(batch.previews * 1.0)


@feature("title and body: baseline", group="contact", start=-0.1)
def complete(batch: Batch) -> Evidence:
    """Lets a corpus whose spam is always in both parts rule out the hypotheses about only one."""
    return Evidence((batch.has("title") & batch.has("body")).astype(float))


FEATURES = (
    *ratio_features("title", "title", 0.15),
    *correction_features("title", "title", 1),
    *site_features("title", "title", 0.15),
    *ratio_features("body", "body", 0.15),
    *correction_features("body", "body", 0.7),
    *_both_ways("body: windows' corrections", "body", 0.5, attrgetter("body"), _windows),
    *ratio_features("passage", "passage", 0.07),
    *correction_features("passage", "passage", 0.5),
    *site_features("passage", "passage", 0.07),
    *correction_features("pitch", "passage", 0.3),
    *site_features("pitch", "passage", 0.05),
    adaptation("title"),
    adaptation("body"),
    code,
    preview,
    complete,
)
