"""Fit the weights of SmokeDetector's lists in sdml/lists/imported.py, on training data alone.

    python scripts/fit_lists.py CORPUS_FOLDER LISTS_FOLDER

A list's weight is what its hit adds to the log odds of a model that has not seen the post. So the starter is
built twice, each time on half of the threads and campaigns, and scores the other half. The spam titles of
2016 are not scored: the lists were written from that very spam.
"""

import sys
import zlib
from pathlib import Path

import numpy as np
from build_starter import build_starter
from sklearn.linear_model import LogisticRegression
from starter_data import examples

from sdml.lists.imported import IMPORTED_LISTS
from sdml.lists.matching.matcher import Lists
from sdml.lists.smokedetector import read_list
from sdml.model.counts.likelihoods import Likelihoods
from sdml.model.scorer import Scorer
from sdml.settings.model import ModelSettings
from sdml.sources.list_files import read_paths
from sdml.text.reading import read

DEFAULTS = ModelSettings()
# A weight rests on the ham that a list hits.
FEWEST_HAM = 5


def half_of(example):
    post = example.post
    if post.site or example.kind.endswith("titles"):
        return zlib.crc32(f"{post.site} {post.question_id or post.id}".encode()) % 2
    # Spam goes with its blog or campaign, which its fold stands for.
    return example.fold % 2


def held_out(corpus):
    """Real posts with bodies, and the log odds that each gets from the starter of the other half."""
    everything, posts, odds = list(examples(corpus)), [], []
    for half in (0, 1):
        starter = build_starter([each for each in everything if half_of(each) != half])
        likelihoods = Likelihoods(starter.vocabulary.counts)
        scorer = Scorer(likelihoods, starter.fit, DEFAULTS.prior_spam, DEFAULTS.unsure_from)
        real = (each for each in everything if each.post.body and not each.kind.startswith("invented"))
        posts += (unseen := [each.post for each in real if half_of(each) == half])
        odds += [score.log_odds for score in scorer.score(unseen)]
    return posts, np.array(odds)


def main(corpus, folder):
    files = [read_list(text.source, text.text, now=0) for text in read_paths([folder]) if text.source]
    lists = Lists.of(each.entry for file in files for each in file.new)
    posts, odds = held_out(corpus)
    spam = np.array([post.label == "spam" for post in posts])
    sources = [{hit.source for hit in lists.matching(read(post))} for post in posts]
    hits = np.array([[source in found for source in IMPORTED_LISTS] for found in sources])
    slope, *weights = LogisticRegression(alpha=0.01).fit(np.column_stack([odds, hits]), spam).coef_[0]

    print(f"{'list':24}{'spam hit':>9}{'ham hit':>9}{'fitted':>8}{'in use':>8}")
    for column, (source, rules) in enumerate(IMPORTED_LISTS.items()):
        in_spam, in_ham = hits[spam, column].sum(), hits[~spam, column].sum()
        fitted = f"{weights[column] / slope:.1f}" if in_ham >= FEWEST_HAM else "-"
        print(f"{source:24}{in_spam:9}{in_ham:9}{fitted:>8}{rules.weight:8.1f}")
    lifted = odds + hits @ [rules.weight for rules in IMPORTED_LISTS.values()]
    for name, chosen in (("spam", spam), ("ham", ~spam)):
        alone, both = ((each[chosen] > 0).mean() for each in (odds, lifted))
        print(f"Of {chosen.sum():,} {name}, {alone:.3%} are flagged alone and {both:.3%} with the lists.")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:])) if len(sys.argv) == 3 else sys.exit(__doc__)
