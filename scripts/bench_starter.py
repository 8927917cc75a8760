"""Measure the starter model's recipe with whole sites and whole campaigns left out.

python scripts/bench_starter.py CORPUS
"""

import argparse
import html
import random
import zlib
from collections import defaultdict
from pathlib import Path

import numpy as np
from bench_detection import LAST_TITLE_BEFORE_THE_REPORTS
from build_starter import build_starter, web_spam
from disguises import DISGUISES
from harness import load
from msgspec.structs import replace

from sdml.model.bayes import logit
from sdml.model.lessons import PREVIEW_CHARACTERS
from sdml.model.likelihoods import Likelihoods
from sdml.model.metrics import reliability, share
from sdml.model.scorer import Scorer
from sdml.settings.model import ModelSettings
from sdml.text.markup import read_body

FOLDS = 3
DEFAULTS = ModelSettings()


def fold_of(post):
    """By site, with its meta; by its first word for web spam, which is often its author's name."""
    name = post.site.replace(".meta", "").replace("meta.", "") if post.site else post.body.split()[0]
    return zlib.crc32(name.encode()) % FOLDS


def held_out_scorer(corpus, fold):
    """Trained on no reported spam, on no title from that day or later, and on none of the fold's sites."""
    titles = [post for post in load(corpus, "titles/train") if post.id <= LAST_TITLE_BEFORE_THE_REPORTS]
    others = (
        web_spam(corpus)
        + load(corpus, "ordinary/train")
        + [post for post in load(corpus, "reported") if post.label == "ham"]
    )
    starter = build_starter(titles + [post for post in others if fold_of(post) != fold])
    return Scorer(
        Likelihoods(starter.vocabulary.counts), starter.fit, DEFAULTS.prior_spam, DEFAULTS.unsure_from
    )


def groups(corpus, fold):
    reported = load(corpus, "reported")
    spam = [post for post in reported if post.label == "spam"]
    whole = {
        "reported spam": spam,
        "  its answers": [post for post in spam if post.kind == "answer"],
        "  its questions' bodies, as answers": [
            replace(post, kind="answer") for post in spam if post.kind == "question"
        ],
        "web spam": web_spam(corpus),
        "near misses": [post for post in reported if post.label == "ham"],
        "ordinary": load(corpus, "ordinary/test"),
    }
    held = {
        name: [replace(post, reputation=None) for post in posts if fold_of(post) == fold]
        for name, posts in whole.items()
    }
    return held | {
        "later spam titles": [post for post in load(corpus, "titles/test") if post.label == "spam"][
            fold::FOLDS
        ]
    }


def preview_of(post):
    return replace(post, body=html.escape(" ".join(read_body(post.body).text.split())[:PREVIEW_CHARACTERS]))


def report(corpus, scorers):
    odds, kept = defaultdict(list), defaultdict(list)
    for fold, scorer in enumerate(scorers):
        held, chance = groups(corpus, fold), random.Random(0)
        for name, posts in held.items():
            scores = [score.log_odds for score in scorer.score(posts)]
            odds[name] += scores
            if name in ("reported spam", "ordinary"):
                previews = [preview_of(post) for post in posts if post.kind == "question"]
                odds[f"  {name}, as previews"] += [
                    score.log_odds for score in scorer.score(previews, preview=True)
                ]
            caught = [post for post, score in zip(posts, scores, strict=True) if score > 0]
            for way, disguise in DISGUISES.items() if "spam" in name else ():
                disguised = [disguise(post, held["ordinary"], chance) for post in caught]
                kept[way, name] += [score.log_odds > 0 for score in scorer.score(disguised)]
    for name, scores in odds.items():
        flagged, unsure = (int(np.sum(np.array(scores) > edge)) for edge in (0, logit(DEFAULTS.unsure_from)))
        print(
            f"{name:36}{flagged:5} of {len(scores):<6} "
            f"flagged {share(flagged, len(scores))}, {unsure - flagged} unsure"
        )
    for way in DISGUISES:
        print(
            f"{way:22}",
            ", ".join(f"{name} {np.mean(still):.1%}" for (each, name), still in kept.items() if each == way),
        )
    spam = odds["reported spam"] + odds["web spam"]
    for band in reliability(
        np.arange(len(spam) + len(odds["ordinary"])) < len(spam),
        np.array(spam + odds["ordinary"]),
        DEFAULTS.prior_spam,
    ):
        print(
            f"{band.low} to {band.high}: {band.spam} spam, {band.ham} ham, "
            f"predicted {band.predicted:.3f}, observed {band.observed:.3f}"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    folder = parser.parse_args().corpus
    report(folder, (held_out_scorer(folder, fold) for fold in range(FOLDS)))
