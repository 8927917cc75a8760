"""Fit the weights of SmokeDetector's lists in sdml/lists/imported.py, on training data alone.

    python scripts/fit_lists.py CORPUS_FOLDER LISTS_FOLDER

A list's weight is what its hit adds to a text model that has not seen the post. The starter model has seen
all of these, so a plain linear model, scored on folds that it was not trained on, stands in for it.
The spam titles of 2016 are left out: the lists were written from that very spam.
"""

import sys
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.svm import LinearSVC

from sdml.lists.imported import IMPORTED_LISTS
from sdml.lists.matcher import Lists
from sdml.lists.smokedetector import read_list
from sdml.sources.files import read_posts
from sdml.sources.list_files import read_paths
from sdml.text.reading import read

# Each file, and which of its posts are used.
FILES = {"comments/train": 1, "seo-pages": 1, "web-spam": 1, "ordinary/more": 1, "ordinary/train": 2}
# A weight rests on the ham that a list hits.
FEWEST_HAM = 5


def main(corpus, folder):
    files = [read_list(text.source, text.text, now=0) for text in read_paths([folder]) if text.source]
    lists = Lists.of(each.entry for file in files for each in file.new)
    posts = [
        post for name, step in FILES.items() for post in list(read_posts(corpus / f"{name}.jsonl.gz"))[::step]
    ]
    readings = [read(post) for post in posts]
    spam = np.array([post.label == "spam" for post in posts])
    sources = [{hit.source for hit in lists.matching(reading)} for reading in readings]
    hits = np.array([[source in found for source in IMPORTED_LISTS] for found in sources])

    words = TfidfVectorizer(min_df=2, sublinear_tf=True).fit_transform(reading.text for reading in readings)
    # Unshuffled, so that a campaign mostly stays within one fold.
    margins = cross_val_predict(LinearSVC(), words, spam, cv=StratifiedKFold(5), method="decision_function")
    weights = LogisticRegression(C=100).fit(np.column_stack([margins, hits]), spam).coef_[0, 1:]

    print(f"{spam.sum():,} spam and {(~spam).sum():,} ham")
    print(f"{'list':24}{'spam hit':>9}{'ham hit':>9}{'alone':>7}{'fitted':>8}{'in use':>8}")
    for column, (source, rules) in enumerate(IMPORTED_LISTS.items()):
        in_spam, in_ham = hits[spam, column].sum(), hits[~spam, column].sum()
        alone = np.log((in_spam + 0.5) / spam.sum() / ((in_ham + 0.5) / (~spam).sum()))
        fitted = f"{weights[column]:.1f}" if in_ham >= FEWEST_HAM else "-"
        print(f"{source:24}{in_spam:9}{in_ham:9}{alone:7.1f}{fitted:>8}{rules.weight:8.1f}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:])) if len(sys.argv) == 3 else sys.exit(__doc__)
