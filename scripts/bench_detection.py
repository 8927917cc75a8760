"""Run sdml and its peers side by side on the three tasks.

python scripts/bench_detection.py CORPUS [--tasks titles posts mail] [--peers LinearSVC ...] [--spam 20]

The peers need `pip install '.[bench]'` and bogofilter.
"""

import argparse
import random
import tempfile
from pathlib import Path

import msgspec
import numpy as np
from harness import Sdml, is_spam, load, write
from msgspec.structs import replace
from peers import PEERS, text_of

from sdml.model.evaluation.metrics import area_under_roc, recall_at

LAST_TITLE_BEFORE_THE_REPORTS = 17_599
DRAWS, HAM_PER_SPAM = 3, 15


def titles(corpus):
    train, test = (
        (
            load(corpus, f"titles/{part}"),
            [
                replace(post, body=None)
                for post in load(corpus, f"ordinary/{part}")
                if post.kind == "question"
            ],
        )
        for part in ("train", "test")
    )
    chance = random.Random(0)
    return train[0] + train[1], [replace(post, site=chance.choice(test[1]).site) for post in test[0]] + test[
        1
    ]


def posts(corpus):
    earlier = [post for post in load(corpus, "titles/train") if post.id <= LAST_TITLE_BEFORE_THE_REPORTS]
    spam = [post for post in load(corpus, "reported") if post.label == "spam"]
    return earlier + load(corpus, "web-spam", "ordinary/train"), spam + load(corpus, "ordinary/test")


def mail(corpus):
    return load(corpus, "mail/train"), load(corpus, "mail/test")


TASKS = {"titles": titles, "posts": posts, "mail": mail}


def errors(spam, scores):
    """The percentage of spam missed at 0.1% and 1% false alarms, and of the area above the ROC curve."""
    return 100 * (
        1
        - np.array(
            [recall_at(spam, scores, 0.001), recall_at(spam, scores, 0.01), area_under_roc(spam, scores)]
        )
    )


def run_sdml(train, test):
    with tempfile.TemporaryDirectory() as folder:
        sdml = Sdml(Path(folder), starter=False)
        sdml("import", write(sdml.folder / "train.jsonl", train))
        sdml("analyze")
        sdml("prepare")
        return sdml.log_odds([replace(post, reputation=None, label=None) for post in test])


def small(train, spam, seed):
    chance, labels = np.random.default_rng(seed), is_spam(train)
    kept = [
        chance.choice(np.flatnonzero(among), size, replace=False)
        for among, size in ((labels, spam), (~labels, HAM_PER_SPAM * spam))
    ]
    return [train[index] for index in np.sort(np.concatenate(kept))]


def compare(train, test, peers):
    texts = [[text_of(msgspec.structs.asdict(post)) for post in part] for part in (train, test)]
    scores = [PEERS[name](texts[0], is_spam(train), texts[1]) for name in peers]
    return [errors(is_spam(test), each) for each in (*scores, run_sdml(train, test))]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=list(TASKS))
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    parser.add_argument("--spam", type=int, help=f"train on {DRAWS} random draws with only so much spam")
    options = parser.parse_args()
    for task in options.tasks:
        train, test = TASKS[task](options.corpus)
        draws = [small(train, options.spam, seed) for seed in range(DRAWS)] if options.spam else [train]
        *theirs, ours = results = np.mean([compare(each, test, options.peers) for each in draws], 0)
        for name, figures in zip([*options.peers, "sdml"], results, strict=True):
            print(f"{task:7}{name:22}{figures[0]:5.1f} /{figures[1]:5.1f} /{figures[2]:6.3f}", flush=True)
        if theirs:
            ratio = np.prod(ours / np.min(theirs, 0)) ** (1 / 3)
            print(f"{task:7}{'error ratio':22}{ratio:5.2f}")


if __name__ == "__main__":
    main()
