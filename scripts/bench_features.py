"""Fit the starter model without each group of features, and see what it then catches in left-out folds.

python scripts/bench_features.py CORPUS [PATTERN ...]

Only training data is used, and each fold is scored with weights from the others. A pattern names the
features to leave out, as a regular expression.
"""

import argparse
import re
from functools import partial
from pathlib import Path

import numpy as np
from starter_data import RECIPE, as_sample, examples

from sdml.model.bayes import logit
from sdml.model.features.registry import FEATURES
from sdml.model.training.fit import first_stage
from sdml.model.training.sample import FOLDS
from sdml.model.training.stack import Lessons, balanced, fit_stack
from sdml.model.weighing import Measured, weigh
from sdml.pipeline.parallel import in_parallel

GROUPS = {
    "nothing": "^$",
    "likelihood ratios": ": (words|pairs) ",
    "corrections": "corrections",
    "the site's own words": ": .*site",
    "passages": "^passage",
    "pitches": "^pitch",
    "anchors": "^anchor",
    "adverts": "^advert",
    "domains' popularity": "^obscure",
    "phones, addresses, handles": "^(phone|email|handle)",
    "contacts seen in spam": "seen in spam",
    "links' form": "^(link |disguised link|author's|page on)",
    "the question": "question",
    "one subject throughout": "one subject",
    "language and script": "amid",
}
KINDS = ("link drops", "human-like comments", "profile spam", "spam titles", "padded")
# The share caught is the mean at these rates of false alarms, which steadies it.
RATES = (0.0005, 0.0006, 0.0007, 0.0008, 0.0009, 0.001)


def fit_without(lessons, names, folds, held):
    measured, *columns = lessons
    kept = folds != held
    others = Lessons(Measured(*(each[kept] for each in measured)), *(each[kept] for each in columns))
    return fit_stack(others, RECIPE.firmness, names)


def main(corpus, groups):
    some = list(examples(corpus))
    sample = as_sample(some)
    _, rows, lessons = first_stage(sample.counts(), sample, in_parallel, recipe=RECIPE)
    kinds = np.array([some[row.post].kind if row.post >= 0 else row.origin for row in rows])
    # The rows come fold by fold, and each fold's real posts come before those that are made from them.
    folds = np.cumsum(np.diff([row.post >= 0 for row in rows], prepend=0) > 0) - 1
    print(f"{'without':28}{'loss':>6}", *(f"{kind:>20}" for kind in KINDS))
    for name, pattern in groups.items():
        without = [each.name for each in FEATURES if re.search(pattern, each.name)]
        fits = in_parallel(partial(fit_without, lessons, without, folds), range(FOLDS))
        ratios = np.choose(folds, [weigh(lessons.measured, each).ratios for each in fits])
        margins = np.where(lessons.spam, 1, -1) * (ratios + logit(lessons.spam_share))
        thresholds = np.quantile(ratios[kinds == "ordinary, unseen site"], 1 - np.array(RATES))
        caught = (np.mean(ratios[kinds == kind, None] > thresholds) for kind in KINDS)
        loss = balanced(lessons) @ np.logaddexp(0, -margins)
        print(f"{name:28}{loss:6.0f}", *(f"{share:20.1%}" for share in caught), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("patterns", nargs="*")
    options = parser.parse_args()
    main(
        options.corpus,
        {"nothing": "^$"} | {each: each for each in options.patterns} if options.patterns else GROUPS,
    )
