"""Run sdml and its peers side by side on the benchmark tasks.

python scripts/bench_detection.py CORPUS [--tasks titles posts mail] [--peers LinearSVC ...]

The peers need `pip install '.[bench]'` and bogofilter. Vowpal Wabbit has no wheel for Python 3.15. If it
will not compile, install the others by name and list them with --peers.
"""

import argparse
import random
import tempfile
from collections import defaultdict
from functools import partial
from pathlib import Path

import msgspec
import numpy as np
from harness import Sdml, is_spam, load, write
from msgspec.structs import replace
from peers import PEERS, text_of
from starter_data import as_post, records

from sdml.model.evaluation.metrics import area_under_roc, recall_at

LAST_TITLE_BEFORE_THE_REPORTS = 17_599
DRAWS = 3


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


def mail_slice(start, middle, end, corpus):
    """Other spans of dates, as shares of all the mail of each class."""
    train, test = mail(corpus)
    classes = [[post for post in train + test if post.label == label] for label in ("spam", "ham")]
    return [
        [post for some in classes for post in some[int(low * len(some)) : int(high * len(some))]]
        for low, high in ((start, middle), (middle, end))
    ]


def few(names, size, seed, corpus):
    """Whole campaigns go to training until there are so many posts. The rest of the set is the test."""
    campaigns = defaultdict(list)
    for number, row in enumerate(records(corpus, *names)):
        campaigns[row.get("campaign", number)].append(as_post(row))
    train, test = [], []
    for some in random.Random(seed).sample(list(campaigns.values()), len(campaigns)):
        (train if len(train) < size else test).extend(some)
    return train, test


SMALL = {
    "telegram": ["forums/telegram"],
    "casino": ["forums/casino"],
    "comments": ["comments/train", "comments/test"],
}
# Each task's draws, whose errors are averaged.
TASKS = {
    "titles": [titles],
    "posts": [posts],
    "mail": [mail],
    "mail-middle": [partial(mail_slice, 0.25, 0.6, 0.8)],
    "mail-late": [partial(mail_slice, 0.5, 0.75, 1)],
    **{
        f"{name}-{size}": [partial(few, files, size, seed) for seed in range(DRAWS)]
        for name, files in SMALL.items()
        for size in (50, 200, 500)
    },
}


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
        sdml("prepare")
        return sdml.log_odds([replace(post, reputation=None, label=None) for post in test])


def compare(train, test, peers):
    texts = [[text_of(msgspec.structs.asdict(post)) for post in part] for part in (train, test)]
    scores = [PEERS[name](texts[0], is_spam(train), texts[1]) for name in peers]
    return [errors(is_spam(test), each) for each in (*scores, run_sdml(train, test))]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=list(TASKS))
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    options = parser.parse_args()
    for task in options.tasks:
        results = np.mean([compare(*draw(options.corpus), options.peers) for draw in TASKS[task]], 0)
        *theirs, ours = results
        for name, figures in zip([*options.peers, "sdml"], results, strict=True):
            print(f"{task:14}{name:22}{figures[0]:5.1f} /{figures[1]:5.1f} /{figures[2]:6.3f}", flush=True)
        if theirs:
            ratio = np.prod((ours + 1e-9) / (np.min(theirs, 0) + 1e-9)) ** (1 / 3)
            print(f"{task:14}{'error ratio':22}{ratio:5.2f}")


if __name__ == "__main__":
    main()
