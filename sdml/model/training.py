"""Fitting a model's weights, always on evidence from tables that have not seen the post."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from sdml.model.counts import Counts, add_counts, count, negated
from sdml.model.evidence import Evidence
from sdml.model.lessons import Row, assign_folds, body_rows, title_rows
from sdml.model.likelihoods import Likelihoods
from sdml.model.model import Fit, Weights
from sdml.model.regression import fit_token_weights, fit_weights
from sdml.model.scorer import halves, weigh
from sdml.model.tables import Table
from sdml.text.reading import BODY, TITLE, Reading
from sdml.text.words import Array

FOLDS = 5
ROWS_AT_ONCE = 2000
WORDING_FIRMNESS = 1.0
EXPECTED_CIRCUMSTANCES = {
    "unfamiliar domain": 1.0,
    "unfamiliar phone": 3.0,
    "unfamiliar email": 1.0,
    "unfamiliar handle": 3.0,
    "contact seen in spam": 2.0,
    "disguised letters": 1.5,
}
CIRCUMSTANCE_FIRMNESS = 30.0
EXPECTED_TOGETHER = {"title for": 1.0, "title against": 0.4, "body for": 1.0, "body against": 0.4}
MIXED = 0.1, 0.1


@dataclass
class _Fitted:
    rows: list[Row]
    fold: Array
    ratios: Array  # out of fold
    weights: Weights
    tokens: dict[str, Table]


def fit(
    counts: Counts,
    readings: Sequence[Reading],
    spam: Sequence[bool],
    advance: Callable[[int], None] = lambda steps: None,
) -> Fit:
    """Fit on posts in time order, all of which `counts` includes."""
    chance = random.Random(0)
    sites = [
        reading.site for reading, is_spam in zip(readings, spam, strict=True) if reading.site and not is_spam
    ]
    fold_of = np.array(assign_folds(readings, spam, FOLDS))
    # Otherwise only ham would ever get the site discount.
    dealt = [
        each if each.site or not sites else each._replace(site=chance.choice(sites)) for each in readings
    ]
    tables, rows = [], ([], [])
    for fold in range(FOLDS):
        posts = np.flatnonzero(fold_of == fold).tolist()
        parts = (posts[start : start + ROWS_AT_ONCE] for start in range(0, len(posts), ROWS_AT_ONCE))
        held = add_counts(
            [count([readings[i] for i in part], np.array([spam[i] for i in part])) for part in parts]
        )
        tables.append(Likelihoods(counts, negated(held)))
        rows[TITLE].append(title_rows(dealt, spam, posts))
        rows[BODY].append(body_rows(dealt, spam, posts, FOLDS, chance))
    title, body = (_fit_field(field, rows[field], tables) for field in (TITLE, BODY))
    return Fit(
        title.tokens | body.tokens,
        (title.weights, body.weights),
        _fit_together(title, body, preview=False),
        _fit_together(title, body, preview=True),
    )


def _fit_field(field: int, folds: list[list[Row]], tables: list[Likelihoods]) -> _Fitted:
    rows = [row for each in folds for row in each]
    if not rows:
        return _Fitted([], np.zeros(0), np.zeros(0), {}, {})
    fold = np.repeat(np.arange(FOLDS), [len(each) for each in folds])
    spam, weight, origin = (
        np.array([getattr(row, name) for row in rows]) for name in ("spam", "weight", "origin")
    )
    weight = weight * (origin != "cut")
    wordings, circumstances, present = [], [], {}
    for each, likelihoods in zip(folds, tables, strict=True):
        for start in range(0, len(each), ROWS_AT_ONCE):
            part = each[start : start + ROWS_AT_ONCE]
            evidence = Evidence(likelihoods, field, [row.field for row in part], [row.site for row in part])
            wordings.append(evidence.wording())
            circumstances.append(evidence.circumstances())
            for source in evidence.sources:
                found = source.found
                values = source.token_scale[found.text].astype(np.float32)
                matrix = sparse.csr_array(
                    (values, (found.text.astype(np.int32), found.token.astype(np.int32))),
                    (len(part), len(found.keys)),
                )
                present.setdefault(source.view, {}).setdefault(source.name, []).append((found.keys, matrix))
    wording, circumstance = (
        {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        for parts in (wordings, circumstances)
    )
    tokens = {}
    for view, sources in present.items():
        keys, matrices = zip(*map(_stack, sources.values()), strict=True)
        matrix = sparse.hstack(matrices, format="csr")
        scores, columns = np.zeros(len(rows)), np.zeros(matrix.shape[1], np.float32)
        for held in range(FOLDS):
            used = (fold != held) & (weight > 0) & ((origin == "real") | (view != "body"))
            weights = fit_token_weights(matrix[used], spam[used], weight[used])
            scores[fold == held] = matrix[fold == held] @ weights
            columns += weights / FOLDS
        wording[f"{view} tokens"] = scores
        split = np.split(columns, np.cumsum([len(each) for each in keys])[:-1])
        tokens |= {name: Table(*table) for name, *table in zip(sources, keys, split, strict=True)}
    signed = frozenset(name for name in wording if name.endswith(("share", "size")))
    weights = fit_weights(wording, spam, weight, expected={}, firmness=WORDING_FIRMNESS, signed=signed)
    ratios = weigh(weights, wording)
    genuine = weight * (origin != "from titles")
    more = fit_weights(
        circumstance,
        spam,
        genuine,
        expected=EXPECTED_CIRCUMSTANCES,
        firmness=CIRCUMSTANCE_FIRMNESS,
        offset=ratios,
    )
    weights |= more | {"base": weights["base"] + more["base"]}
    return _Fitted(rows, fold, ratios + weigh(more, circumstance), weights, tokens)


def _stack(parts: list[tuple[Array, sparse.csr_array]]) -> tuple[Array, sparse.csr_array]:
    """The parts as one matrix over the tokens that at least two rows have."""
    keys = np.sort(np.concatenate([part_keys for part_keys, _ in parts]))
    keys = keys[np.diff(keys, prepend=~keys[:1]) != 0]
    matrices = [
        sparse.csr_array(
            (part.data, np.searchsorted(keys, part_keys).astype(np.int32)[part.indices], part.indptr),
            (part.shape[0], len(keys)),
        )
        for part_keys, part in parts
    ]
    matrix = sparse.vstack(matrices, format="csr")
    shared = np.bincount(matrix.indices, minlength=len(keys)) >= 2
    return keys[shared], matrix[:, shared]


def _fit_together(title: _Fitted, body: _Fitted, *, preview: bool) -> Weights:
    chance = np.random.default_rng(0)
    titled = {row.post: ratio for row, ratio in zip(title.rows, title.ratios, strict=True)}
    bodies = [
        (row, ratio)
        for row, ratio in zip(body.rows, body.ratios, strict=True)
        if (row.origin == "cut") == preview
    ]
    pairs = [(titled[row.post], ratio, row.spam, 1.0) for row, ratio in bodies if row.post in titled]
    real_spam = sum(pair[2] for pair in pairs)
    titles = [
        [ratio for row, ratio in zip(title.rows, title.ratios, strict=True) if row.spam == label]
        for label in (False, True)
    ]
    pools = [[ratio for row, ratio in bodies if row.spam == label] for label in (False, True)]
    total = max(real_spam, min(len(titles[1]), len(pools[1]), 2000))
    for title_label, body_label, wanted in (
        (1, 1, total - real_spam),
        (0, 1, MIXED[0] * total),
        (1, 0, MIXED[1] * total),
    ):
        if wanted and titles[title_label] and pools[body_label]:
            drawn = zip(
                chance.choice(titles[title_label], 3000), chance.choice(pools[body_label], 3000), strict=True
            )
            pairs += [(*ratios, True, wanted / 3000) for ratios in drawn]
    of_title, of_body, spam, weight = np.array(pairs).reshape(-1, 4).T
    return fit_weights(halves(of_title, of_body), spam > 0, weight, expected=EXPECTED_TOGETHER, firmness=3.0)
