"""Wording: the likelihoods of words and pairs, each token's fitted correction, and the site's words."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache

import numpy as np

from sdml.model.batch import Batch, once
from sdml.model.combine import OUTRIGHT
from sdml.model.features.feature import Compute, Evidence, Feature, feature
from sdml.model.features.language import in_english
from sdml.model.views.wording import Wording
from sdml.text.words import Array

# A weight starts low unless it is for the whole text, so that a small corpus falls back on that.
RATIO_START, START, WHOLE_START = 0.015, 0.1, 1.5
# The views in which a user's corpus corrects the starter model.
ADAPTED = "title", "body", "passage", "advert"


def of_view(view: str, compute: Callable[[Batch, Wording], Evidence]) -> Compute:
    """Most posts lack most views, and a view that no post of the batch has is not read."""

    @once
    def if_present(batch: Batch) -> Evidence:
        wording: Wording = getattr(batch, view)
        return compute(batch, wording) if len(wording.view.owners) else Evidence(np.zeros(batch.size))

    return if_present


@cache
def _corrections(view: str) -> Compute:
    return of_view(view, lambda _, wording: wording.view.evidence(wording.corrections, wording.scales))


def corrections_for(view: str, group: str) -> Feature:
    sums = _trusted(view, lambda batch: _corrections(view)(batch).above_zero())
    return Feature(f"{view}: corrections for", group, START, sums)


def corrections_against(view: str, group: str) -> Feature:
    sums = _corrections(view)
    return Feature(f"{view}: corrections against", group, START, lambda batch: sums(batch).below_zero())


def ratios_for(view: str, family: str) -> Feature:
    sums = _trusted(view, _ratios(view, family, np.maximum))
    return Feature(f"{view}: {family}s for", view, RATIO_START, sums)


def words_against(view: str) -> Feature:
    """Pairs that speak against spam add nothing to these and the corrections."""
    return Feature(f"{view}: words against", view, RATIO_START, _ratios(view, "word", np.minimum))


def _ratios(view: str, family: str, side: np.ufunc) -> Compute:
    def compute(_: Batch, wording: Wording) -> Evidence:
        entries = wording.view.entries({family: side(wording.ratios(family), 0)})
        return wording.view.evidence(entries, wording.scales)

    return of_view(view, compute)


def with_and_without_contact(both: Feature) -> Iterator[Feature]:
    """A body with no contact has no pitch and no advert to speak for it, so its words are weighed apart."""
    yield replace(both, compute=lambda batch: both.compute(batch).times(~batch.lacks_contact))
    yield replace(
        both,
        name=f"{both.name}, with no contact",
        compute=lambda batch: both.compute(batch).times(batch.lacks_contact),
    )


def _trusted(view: str, sums: Compute) -> Compute:
    """Without a contact, words in an unfamiliar language count on no site."""

    def compute(batch: Batch, wording: Wording) -> Evidence:
        return sums(batch).times(np.where(batch.lacks_contact, wording.familiarity, _trust(batch, wording)))

    return of_view(view, compute)


def _trust(batch: Batch, wording: Wording) -> Array:
    """In a language that the corpus has only spam in, every word looks like spam, even on its own site."""
    trust: Array = np.maximum(wording.familiarity, in_english(batch))
    return trust


def usual_here(view: str, name: str, side: np.ufunc) -> Feature:
    """Words that the post's site uses more than the network does, of those on one side of neutral."""

    def compute(_: Batch, wording: Wording) -> Evidence:
        leaning = wording.view.entries({"word": side(wording.ratios("word"), 0)})["word"]
        return wording.view.evidence(
            {"word": np.minimum(wording.rarer_here, 0) * leaning}, wording.scales, "this site's word"
        )

    return Feature(f"{view}: {name}", view, START, of_view(view, compute))


def off_topic(name: str) -> Feature:
    def compute(batch: Batch, wording: Wording) -> Evidence:
        view = wording.view
        known = view.entries({"word": wording.ratios("word") != 0})["word"]
        sums = view.sums({"word": np.maximum(wording.rarer_here, 0) * known}, wording.scales)
        # Honest people ask on the wrong site too, so this is nothing against a body that advertises nothing.
        return Evidence(np.log1p(view.by_post(sums)) * wording.familiarity * ~batch.lacks_contact)

    return Feature(f"{name}: off this site's topic", name, START, of_view(name, compute))


def whole_text(name: str, tables: str, power: int) -> Iterator[Feature]:
    """Only a model of a corpus alone has these tables. A `power` of 2 makes their sum a mean."""

    def compute(batch: Batch, wording: Wording) -> Evidence:
        view = wording.view
        scales = {family: each**power for family, each in view.scales.items()}
        return view.evidence(view.entries(view.look_up(batch.fit.tokens, tables)), scales)

    sums = of_view("whole", compute)
    yield Feature(f"whole: {name} for", "whole", WHOLE_START, lambda batch: sums(batch).above_zero())
    yield Feature(f"whole: {name} against", "whole", WHOLE_START, lambda batch: sums(batch).below_zero())


def adaptation(name: str) -> Feature:
    """What a user's corpus adds to the starter model's corrections: see training/adaptation.py."""

    def compute(batch: Batch, wording: Wording) -> Evidence:
        view = wording.view
        evidence = view.evidence(view.entries(view.look_up(batch.fit.tokens, f"own {name}")), view.scales)
        return evidence.times(np.where(evidence.values > 0, _trust(batch, wording), 1))

    return Feature(f"{name}: the corpus's own corrections", OUTRIGHT, 1, of_view(name, compute))


@feature("only a preview", group="contact", start=-0.1)
def preview(batch: Batch) -> Evidence:
    return Evidence(batch.previews * 1.0)


FEATURES = (
    *whole_text("corrections", "whole", 1),
    *whole_text("mean ratio", "whole ratio", 2),
    ratios_for("title", "word"),
    ratios_for("title", "pair"),
    *with_and_without_contact(ratios_for("passage", "pair")),
    ratios_for("pitch", "pair"),
    words_against("title"),
    words_against("body"),
    corrections_for("title", "title"),
    *with_and_without_contact(corrections_for("body", "body")),
    corrections_for("advert", "body"),
    *with_and_without_contact(corrections_for("passage", "passage")),
    corrections_for("pitch", "pitch"),
    corrections_for("anchor", "pitch"),
    corrections_against("title", "title"),
    corrections_against("body", "body"),
    corrections_against("advert", "body"),
    corrections_against("passage", "passage"),
    corrections_against("pitch", "pitch"),
    corrections_against("anchor", "pitch"),
    *(
        usual_here(view, "spam's words that the site uses", np.greater)
        for view in ("title", "passage", "pitch")
    ),
    usual_here("title", "the site's other words", np.less),
    off_topic("title"),
    off_topic("pitch"),
    *map(adaptation, ADAPTED),
    preview,
)
