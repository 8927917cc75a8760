"""Wording: the likelihoods of words and pairs, each token's fitted correction, and the site's words."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from sdml.model.batch import WITH_A_CONTACT, Batch, once
from sdml.model.combine import OUTRIGHT
from sdml.model.features.feature import Compute, Evidence, Feature, feature
from sdml.model.features.language import in_english
from sdml.model.views.wording import Wording
from sdml.text.words import Array

# A weight starts low unless it is for the whole text, so that a small corpus falls back on that.
RATIO_START, START, WHOLE_START = 0.015, 0.1, 1.5


def of_view(view: str, compute: Callable[[Batch, Wording], Evidence]) -> Compute:
    """Most posts lack most views, and a view that no post of the batch has is not read."""

    @once
    def if_present(batch: Batch) -> Evidence:
        wording: Wording = getattr(batch, view)
        return compute(batch, wording) if len(wording.view.owners) else Evidence(np.zeros(batch.size))

    return if_present


def corrections(view: str, group: str) -> Iterator[Feature]:
    sums = of_view(view, lambda _, wording: wording.view.evidence(wording.corrections, wording.scales))
    yield from _for_spam(view, "corrections", group, START, sums)
    yield Feature(f"{view}: corrections against", group, START, lambda batch: sums(batch).below_zero())


def ratios(view: str, group: str, family: str) -> Iterator[Feature]:
    def sums(side: np.ufunc) -> Compute:
        return of_view(
            view,
            lambda _, wording: wording.view.evidence(
                wording.view.entries({family: side(wording.ratios[family], 0)}), wording.scales
            ),
        )

    yield from _for_spam(view, f"{family}s", group, RATIO_START, sums(np.maximum))
    yield Feature(f"{view}: {family}s against", group, RATIO_START, sums(np.minimum))


def _for_spam(view: str, name: str, group: str, start: float, sums: Compute) -> Iterator[Feature]:
    """Honest posts on health or money use spam's words too, so words with no contact are weighed apart.

    Without a contact, words in an unfamiliar language count on no site.
    """

    def with_contact(batch: Batch, wording: Wording) -> Evidence:
        return sums(batch).above_zero().times(_trust(batch, wording) * ~batch.lacks_contact)

    def alone(batch: Batch, wording: Wording) -> Evidence:
        return sums(batch).above_zero().times(wording.familiarity * batch.lacks_contact)

    yield Feature(f"{view}: {name} for", group, start, of_view(view, with_contact))
    if view not in WITH_A_CONTACT:
        yield Feature(f"{view}: {name} for, with no contact", group, start, of_view(view, alone))


def _trust(batch: Batch, wording: Wording) -> Array:
    """In a language that the corpus has only spam in, every word looks like spam, even on its own site."""
    trust: Array = np.maximum(wording.familiarity, in_english(batch))
    return trust


def site_words(view: str, group: str) -> Iterator[Feature]:
    for name, compute in (
        ("spam's words that the site uses", partial(_usual, np.greater)),
        ("the site's other words", partial(_usual, np.less)),
        ("off this site's topic", _off_topic),
    ):
        yield Feature(f"{view}: {name}", group, START, of_view(view, compute))


def _usual(side: np.ufunc, _: Batch, wording: Wording) -> Evidence:
    leaning = wording.view.entries({"word": side(wording.ratios["word"], 0)})["word"]
    return wording.view.evidence(
        {"word": np.minimum(wording.rarer_here, 0) * leaning}, wording.scales, "this site's word"
    )


def _off_topic(batch: Batch, wording: Wording) -> Evidence:
    view = wording.view
    known = view.entries({"word": wording.ratios["word"] != 0})["word"]
    sums = view.sums({"word": np.maximum(wording.rarer_here, 0) * known}, wording.scales)
    # Honest people ask on the wrong site too, so this is nothing against a body that advertises nothing.
    return Evidence(np.log1p(view.by_post(sums)) * wording.familiarity * ~batch.lacks_contact)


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
    *ratios("title", "title", "word"),
    *ratios("title", "title", "pair"),
    *corrections("title", "title"),
    *site_words("title", "title"),
    *ratios("body", "body", "word"),
    *corrections("body", "body"),
    *ratios("advert", "body", "pair"),
    *corrections("advert", "body"),
    *ratios("passage", "passage", "pair"),
    *corrections("passage", "passage"),
    *site_words("passage", "passage"),
    *ratios("pitch", "passage", "pair"),
    *corrections("pitch", "passage"),
    *site_words("pitch", "passage"),
    *corrections("anchor", "passage"),
    adaptation("title"),
    adaptation("body"),
    preview,
)
