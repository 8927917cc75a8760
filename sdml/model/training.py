"""Fitting a model's weights, always on evidence from tables that have not seen the post."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from sdml.model.counts import Counts, negated
from sdml.model.evidence import SHORT_VIEWS, Evidence, Features
from sdml.model.lessons import Row, lessons
from sdml.model.likelihoods import Likelihoods
from sdml.model.measures import BODY_MEASURES
from sdml.model.model import Fit, Weights
from sdml.model.presence import Penalty, Presence, Spread, Tables, fit_tokens, presence
from sdml.model.regression import fit_weights
from sdml.model.sample import FOLDS, POSTS_AT_ONCE, Sample
from sdml.model.sentence_weights import fit_sentences
from sdml.model.weighing import choose_reader, halves, is_plain, joined, text_ratios, weigh
from sdml.text.reading import BODY, TITLE
from sdml.text.words import Array

STEPS = FOLDS + 3
PENALTY = Penalty(c=0.2, by_ratios=True)


class _Reader(NamedTuple):
    """One way to judge a text."""

    features: tuple[str, ...]  # how their names start
    share_for_titles: float  # what rows made of titles count for in its fit


WHOLE = _Reader(("",), 1)
STRETCH = _Reader(("stretch", "passage"), 0.1)
PASSAGE = _Reader(("passage", "stretch cohesion"), 1)
GLANCES = _Reader(("body", "stretch"), 1), _Reader(("stretch",), 0.3)
# Three readers give an ordinary body three chances of a flag. The whole, which padding fools, pays for them.
TOLL = 0.5

# Where each stage's weights start, and how firmly they stay there. A small corpus barely moves them.
_FAMILIES = {"word": 0.3, "pair": 0.15, "shape": 0.1, "spelling": 0.15}
_VIEW = {"tokens": 1.0} | {
    f"{family} {side} per root": weight for family, weight in _FAMILIES.items() for side in ("for", "against")
}
WORDING = {
    f"{view} {feature}": share * weight
    for view, share in {"title": 1, "body": 1, "passage": 0.15}.items()
    for feature, weight in _VIEW.items()
}
_ANYWHERE = {
    "unfamiliar email": 1.5,
    "contact seen in spam": 2.0,
    "disguised letters": 1.5,
    "insult": 6.0,
}
CIRCUMSTANCES = (
    _ANYWHERE
    | {"unfamiliar domain": 1.5, "unfamiliar phone": 5.5, "unfamiliar handle": 5.5, "gibberish": 3.5},
    # A spam body nearly always says where to go, so one that does not starts lower.
    _ANYWHERE
    | {
        "unfamiliar domain": 1.9,
        "unfamiliar phone": 4.2,
        "unfamiliar handle": 4.2,
        "gibberish": 6,
        "base": -0.6,
    },
)
TOGETHER = {"title for": 1.0, "title against": 0.4, "body for": 1.0, "body against": 0.4}
WORDING_FIRMNESS, CIRCUMSTANCE_FIRMNESS, TOGETHER_FIRMNESS = 0.4, 30.0, 3.0
# With fewer spam posts that have both a title and a body, titles and bodies are paired at random.
ENOUGH_PAIRS = 2000
# With fewer ham titles, or bodies, that field is not scored: everything usual in it would look like spam.
FEWEST_HAM = 20


class _Seen(NamedTuple):
    """The evidence of a batch of rows."""

    wording: Features
    circumstances: Features
    tokens: dict[str, Presence]
    wordy: Array


@dataclass
class _Fitted:
    rows: list[Row]
    ratios: Array  # out of fold
    whole: Weights = field(default_factory=dict)
    stretch: Weights = field(default_factory=dict)
    passage: Weights = field(default_factory=dict)
    tokens: Tables = field(default_factory=dict)
    glances: tuple[Weights, ...] = ()


def fit(
    counts: Counts, sample: Sample, spread: Spread = map, advance: Callable[[int], None] = lambda steps: None
) -> tuple[Fit, Array]:
    """Fit on a sample of the counted posts. Also returns each one's out-of-fold log-likelihood ratio."""
    folds = sample.folds()
    rows = lessons(sample, [fold.tolist() for fold in folds])
    sentences = fit_sentences(rows[BODY], spread)
    advance(1)
    seen: tuple[list[_Seen], ...] = [], []
    see = partial(_see_fold, counts, sample, folds, rows, sentences.without)
    for of_titles, of_bodies in spread(see, range(FOLDS)):
        seen[TITLE].extend(of_titles)
        seen[BODY].extend(of_bodies)
        advance(1)
    title, body = (_fit_field(each, rows[each], seen[each], spread, advance) for each in (TITLE, BODY))
    together, preview = (_fit_together(title, body, origins) for origins in (("real", "made"), ("cut",)))
    ratios = np.zeros((2, len(sample.spam)))
    for each, fitted in enumerate((title, body)):
        real = [index for index, row in enumerate(fitted.rows) if row.origin == "real"]
        ratios[each, [fitted.rows[index].post for index in real]] = fitted.ratios[real]
    tokens = title.tokens | body.tokens | sentences.mean
    fitted_all = Fit(
        tokens, (title.whole, body.whole), body.passage, together, preview, body.stretch, body.glances
    )
    return fitted_all, joined(together, ratios)


def held_out_ratios(counts: Counts, fitted: Fit, sample: Sample, spread: Spread = map) -> Array:
    """Each post's ratio with its fold taken out of the counts, for weights that were fitted without it."""
    ratios, folds = np.zeros(len(sample.spam)), sample.folds()
    for fold, found in zip(folds, spread(partial(_score_fold, counts, fitted, sample), folds), strict=True):
        ratios[fold] = found
    return ratios


def sample_ratios(likelihoods: Likelihoods, fitted: Fit, sample: Sample) -> Array:
    starts = range(0, len(sample.spam), POSTS_AT_ONCE)
    parts = (sample.readings[start : start + POSTS_AT_ONCE] for start in starts)
    return np.concatenate([np.zeros(0), *(text_ratios(likelihoods, fitted, part)[0] for part in parts)])


def _score_fold(counts: Counts, fitted: Fit, sample: Sample, fold: Array) -> Array:
    part = sample.take(fold)
    return sample_ratios(Likelihoods(counts, negated(part.counts())), fitted, part)


def _see_fold(
    counts: Counts,
    sample: Sample,
    folds: list[Array],
    rows: tuple[list[list[Row]], ...],
    weights: list[Tables],
    held: int,
) -> tuple[list[_Seen], ...]:
    likelihoods = Likelihoods(counts, negated(sample.take(folds[held]).counts()))
    seen: tuple[list[_Seen], ...] = [], []
    for each in (TITLE, BODY):
        for start in range(0, len(rows[each][held]), POSTS_AT_ONCE):
            part = rows[each][held][start : start + POSTS_AT_ONCE]
            evidence = Evidence(
                likelihoods, weights[held], each, [row.field for row in part], [row.site for row in part]
            )
            evidence.read_closely(np.ones(len(part), bool))
            tokens = {
                source.name: presence(source.lookup.found, np.ones(len(part)))
                for source in evidence.sources
                if source.view == SHORT_VIEWS[each]
            }
            seen[each].append(
                _Seen(
                    evidence.wording,
                    evidence.circumstances,
                    tokens,
                    evidence.wordy() if each == BODY else np.zeros(0),
                )
            )
    return seen


def _fit_field(
    which: int, folds: list[list[Row]], seen: list[_Seen], spread: Spread, advance: Callable[[int], None]
) -> _Fitted:
    rows = [row for each in folds for row in each]
    if sum(row.origin == "real" and not row.spam for row in rows) < FEWEST_HAM:
        return _Fitted([], np.zeros(0))
    fold = np.repeat(np.arange(FOLDS), [len(each) for each in folds])
    spam, weight, origin = (
        np.array([getattr(row, name) for row in rows]) for name in ("spam", "weight", "origin")
    )
    wording, circumstances = (
        _joined([part.wording for part in seen]),
        _joined([part.circumstances for part in seen]),
    )
    sources = {name: [part.tokens.pop(name) for part in seen] for name in list(seen[0].tokens)}
    tokens, _, wording[f"{SHORT_VIEWS[which]} tokens"] = fit_tokens(
        sources, spam, weight, fold, PENALTY, spread
    )
    advance(1)

    def fit_reader(reader: _Reader, others: Features, used: Array | bool) -> tuple[Weights, Array]:
        words = {name: values for name, values in wording.items() if name.startswith(reader.features)}
        weight = used * np.array([row.worth(reader.share_for_titles) for row in rows])
        signed = frozenset(name for name in words if name.endswith(("share", "size")))
        first = fit_weights(words, spam, weight, expected=WORDING, firmness=WORDING_FIRMNESS, signed=signed)
        worded = weigh(first, words) + first["base"]
        # Rearranged rows have no links or length worth learning from.
        real = weight * (origin == "real")
        second = fit_weights(
            others,
            spam,
            real,
            expected=_plausible(CIRCUMSTANCES[which], others, spam, real),
            firmness=CIRCUMSTANCE_FIRMNESS,
            offset=worded,
        )
        base = {"base": first["base"] + second["base"]}
        return first | second | base, worded + weigh(second, others) + second["base"]

    if which == TITLE:
        whole, ratios = fit_reader(WHOLE, circumstances, True)
        return _Fitted(rows, ratios, whole, tokens=tokens)
    anywhere = {name: values for name, values in circumstances.items() if name not in BODY_MEASURES}

    def fit_readers(of_whole: _Reader, *of_parts: _Reader) -> tuple[tuple[Weights, ...], Array]:
        whole, ratios = fit_reader(of_whole, circumstances, origin != "padded")
        weights, parts = zip(*(fit_reader(reader, anywhere, True) for reader in of_parts), strict=True)
        return (whole | {"base": whole["base"] - TOLL}, *weights), np.array([ratios - TOLL, *parts])

    (whole, stretch, passage), closely = fit_readers(WHOLE, STRETCH, PASSAGE)
    del circumstances["gibberish"], anywhere["gibberish"]
    glances, glanced = fit_readers(*GLANCES)
    plain = is_plain(glanced, np.concatenate([part.wordy for part in seen]))
    ratios = np.where(plain, *(choose_reader(each).choose(each) for each in (glanced, closely)))
    return _Fitted(rows, ratios, whole, stretch, passage, tokens, glances)


def _plausible(expected: Weights, features: Features, spam: Array, weight: Array) -> Weights:
    """No clue starts stronger than this corpus's ham allows: in office mail, a phone means little."""
    capped = dict(expected)
    for name in expected.keys() & features.keys():
        in_ham, in_spam = (
            (weight * chosen) @ (features[name] > 0) / max(weight @ chosen, 1) for chosen in (~spam, spam)
        )
        if in_ham:
            likely = max(in_spam, 0.5 if name == "unfamiliar domain" else 0.1)
            capped[name] = float(np.clip(np.log(likely / in_ham), 0, expected[name]))
    return capped


def _joined(parts: list[Features]) -> Features:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _fit_together(title: _Fitted, body: _Fitted, origins: tuple[str, ...]) -> Weights:
    titled = {row.post: ratio for row, ratio in zip(title.rows, title.ratios, strict=True)}
    bodies = [
        (row, ratio) for row, ratio in zip(body.rows, body.ratios, strict=True) if row.origin in origins
    ]
    pairs = [(titled[row.post], ratio, row.spam) for row, ratio in bodies if row.post in titled]
    spam_titles = [titled[row.post] for row in title.rows if row.spam]
    spam_bodies = [ratio for row, ratio in bodies if row.spam]
    lacking = min(len(spam_titles), len(spam_bodies), ENOUGH_PAIRS) - sum(pair[2] for pair in pairs)
    if lacking > 0:
        chance = np.random.default_rng(0)
        drawn = zip(chance.choice(spam_titles, lacking), chance.choice(spam_bodies, lacking), strict=True)
        pairs += [(*ratios, True) for ratios in drawn]
    of_title, of_body, spam = np.array(pairs).reshape(-1, 3).T
    features = halves(of_title, of_body)
    return fit_weights(features, spam > 0, np.ones(len(spam)), expected=TOGETHER, firmness=TOGETHER_FIRMNESS)
