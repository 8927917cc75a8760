"""Fit the memory of judged posts on the training data.

    python scripts/fit_memory.py CORPUS [--runs]

It prints the weights for sdml/model/memory/weights.py. With --runs it first rebuilds the table of common runs
of letters, after which `SKETCHER` must be raised.
"""

import argparse
import random
import zlib
from collections import defaultdict
from pathlib import Path

import numpy as np
from harness import load
from sklearn.linear_model import LogisticRegression

from sdml.model.memory.contacts import Contacts
from sdml.model.memory.entries import Entries
from sdml.model.memory.shelves import Shelves
from sdml.model.memory.weights import LIKE_HAM, LIKE_SPAM, curve_features
from sdml.text.copies import minhash
from sdml.text.reading import read

# A run is common in this share of all ordinary posts, or of one site's, which covers its topic and language.
OF_ALL, OF_A_SITE, FEWEST = 0.0007, 0.01, 4
# Posts arrive in rounds, and each is compared with the judged posts of all earlier rounds.
ROUND = 10
# The memory starts afresh after each of these many posts, so that small memories are met as well as large.
SPANS = (30, 100, 300, 3000)
TITLES = 3000
# Too few posts of the other label match more closely than this to fit a slope on those alone.
FITTED_FROM = 0.02


def common_runs(posts):
    by_site = defaultdict(list)
    for post in posts:
        by_site[post.site].append(read(post).text)
    common, overall = np.zeros(minhash.HASHES, bool), 0
    for texts in by_site.values():
        hashes, counts = minhash.run_hashes(texts)
        once = np.unique(np.repeat(np.arange(len(texts)), counts) * minhash.HASHES + hashes)
        holders = np.bincount(once % minhash.HASHES, minlength=minhash.HASHES)
        common |= holders >= max(OF_A_SITE * len(texts), FEWEST)
        overall += holders
    return common | (overall >= OF_ALL * len(posts))


def replay(judged, others, span):
    """For the judged posts and for as many of the others: the best match's features, and a shared contact."""
    for start in range(0, len(judged) - span + 1, span):
        shelves = Shelves()
        for first in range(start, start + span - ROUND, ROUND):
            shelves = shelves.with_labels(Entries.of(judged[first : first + ROUND], ["spam"] * ROUND))
            arriving = judged[first + ROUND : first + 2 * ROUND]
            for same, readings in ((True, arriving), (False, random.sample(others, 4 * ROUND))):
                near = shelves.near(minhash.sketch([each.text for each in readings]))
                contacts = Contacts(shelves, lambda names: np.zeros(len(names)), frozenset())
                records = contacts.records({name for each in readings for name in each.contacts})
                tainted = {name for name, record in records.items() if record.tainted}
                for index, reading in enumerate(readings):
                    own = np.flatnonzero(near.sought == index)
                    best = own[near.resemblance[own].argmax()] if len(own) else None
                    found = (
                        (0, 0) if best is None else (near.resemblance[best], shelves.ages[near.found[best]])
                    )
                    yield same, *found, bool(tainted & reading.contacts)


def fit(streams, faintest):
    """A log-likelihood ratio: both classes weigh the same in all, and only posts with a match are fitted."""
    rows = [
        row
        for judged, others in streams
        for span in SPANS
        for row in replay(judged, others, min(span, len(judged) // ROUND * ROUND))
    ]
    same, resemblance, age, contact = np.array(rows, float).T
    same, matched = same > 0, resemblance >= FITTED_FROM
    weights = np.where(same, 1 / same.mean(), 1 / (~same).mean())
    model = LogisticRegression(alpha=0.01).fit(
        curve_features(resemblance, age)[matched], same[matched], weights[matched]
    )
    names = ("bias", "resemblance", "age")
    values = (*model.intercept_, *model.coef_[0])
    curve = ", ".join(f"{name}={value:.2f}" for name, value in zip(names, values, strict=True))
    return f"Curve(faintest={faintest}, {curve})", np.log(
        contact[same].mean() / ((contact[~same].sum() + 1) / (~same).sum())
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--runs", action="store_true")
    arguments = parser.parse_args()
    random.seed(0)
    ordinary = load(arguments.corpus, "ordinary/train")
    # The threads that the weights are fitted on stay out of the table, as live posts do.
    held_out = [post for post in ordinary if post.question_id % 4 == 0]
    if arguments.runs:
        counted = [post for post in ordinary if post.question_id % 4] + load(
            arguments.corpus, "ordinary/more"
        )
        minhash.COMMON_RUNS.write_bytes(zlib.compress(np.packbits(common_runs(counted)).tobytes(), 9))

    def readings(label, *names):
        return [read(post) for post in load(arguments.corpus, *names) if post.label == label]

    honest = [read(post) for post in held_out]
    pages = readings("spam", "web-spam", "seo-pages")
    comments, chat, titles = (
        (readings("spam", name)[-TITLES:], readings("ham", name)[-TITLES:])
        for name in ("comments/train", "forums/telegram", "titles/train")
    )
    curve, contact = fit(
        [(comments[0], honest), (pages, honest), chat, (titles[0], honest + titles[1])], LIKE_SPAM.faintest
    )
    print(f"LIKE_SPAM = {curve}\nCONTACT = {contact:.1f}")
    curve, _ = fit([comments[::-1], chat[::-1], titles[::-1]], LIKE_HAM.faintest)
    print(f"LIKE_HAM = {curve}")


if __name__ == "__main__":
    main()
