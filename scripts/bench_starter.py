"""Measure the starter model's recipe on sites, blogs and campaigns that it was not built from.

python scripts/bench_starter.py CORPUS
"""

import argparse
import random
import zlib
from collections import defaultdict
from pathlib import Path

import numpy as np
from bench_detection import LAST_TITLE_BEFORE_THE_REPORTS
from build_starter import build_starter
from disguises import DISGUISES
from msgspec.structs import replace
from starter_data import as_post, examples, records

from sdml.model.bayes import logit
from sdml.model.counts.likelihoods import Likelihoods
from sdml.model.evaluation.metrics import reliability, share
from sdml.model.scorer import Scorer
from sdml.model.training.augment import preview_of
from sdml.settings.model import ModelSettings
from sdml.text.copies.index import near_copies
from sdml.text.copies.minhash import sketch
from sdml.text.reading import read

FOLDS = 3
DEFAULTS = ModelSettings()
DISGUISED = ("later comment spam", "reported spam", "later spam titles")


def fold_of(site):
    """A site goes with its meta."""
    return zlib.crc32(site.replace(".meta", "").replace("meta.", "").encode()) % FOLDS


def held_out_scorer(corpus, fold):
    """Built without the fold's sites, and without any spam title from the day of the reports or later."""

    def is_seen(post, kind):
        if kind.endswith("titles"):
            return post.id <= LAST_TITLE_BEFORE_THE_REPORTS
        return not kind.startswith("ordinary") or fold_of(post.site) != fold

    starter = build_starter([each for each in examples(corpus) if is_seen(each.post, each.kind)])
    return Scorer(
        Likelihoods(starter.vocabulary.counts), starter.fit, DEFAULTS.prior_spam, DEFAULTS.unsure_from
    )


def posts_of(corpus, name, label):
    return [as_post(row) for row in records(corpus, name) if row["label"] == label]


def campaigns(posts):
    """For each post, the first of those that it is tied to by a contact or by its text."""
    readings, leader = [read(post) for post in posts], list(range(len(posts)))
    holders = defaultdict(list)
    for index, reading in enumerate(readings):
        for contact in reading.contacts:
            holders[contact].append(index)
    ties = [(some[0], each) for some in holders.values() for each in some]
    for first, second in [*ties, *zip(*near_copies(sketch([each.text for each in readings])), strict=True)]:
        leader = [leader[first] if each == leader[second] else each for each in leader]
    return np.array(leader)


def groups(corpus, fold):
    spam = posts_of(corpus, "reported", "spam")
    by_site = {
        "reported spam": spam,
        "near misses": posts_of(corpus, "reported", "ham"),
        "ordinary": posts_of(corpus, "ordinary/test", "ham"),
    }
    without_sites = {
        "later comment spam": posts_of(corpus, "comments/test", "spam"),
        "later ham comments": posts_of(corpus, "comments/test", "ham"),
        "later spam titles": posts_of(corpus, "titles/test", "spam"),
    }
    held = {name: [post for post in posts if fold_of(post.site) == fold] for name, posts in by_site.items()}
    return {name: posts[fold::FOLDS] for name, posts in without_sites.items()} | held


def log_odds(scorer, posts, **options):
    return [score.log_odds for score in scorer.score(posts, **options)]


def report(corpus, scorers):
    odds, kept, reported = defaultdict(list), defaultdict(list), []
    for fold, scorer in enumerate(scorers):
        held, chance = groups(corpus, fold), random.Random(0)
        reported += held["reported spam"]
        for name, posts in held.items():
            odds[name] += (scores := log_odds(scorer, posts))
            if name in ("later comment spam", "reported spam", "ordinary"):
                odds[f"{name}: reputation 1"] += log_odds(scorer, [replace(p, reputation=1) for p in posts])
            if name in ("reported spam", "ordinary"):
                odds[f"{name}: answers"] += [
                    each for post, each in zip(posts, scores, strict=True) if post.kind == "answer"
                ]
                previews = [preview_of(post) for post in posts if post.kind == "question"]
                odds[f"{name}: previews"] += log_odds(scorer, previews, preview=True)
            caught = [post for post, score in zip(posts, scores, strict=True) if score > 0]
            for way, disguise in DISGUISES.items() if name in DISGUISED else ():
                kept[way, name] += log_odds(
                    scorer, [disguise(post, held["ordinary"], chance) for post in caught]
                )
    for name, scores in odds.items():
        flagged, unsure = (int(np.sum(np.array(scores) > edge)) for edge in (0, logit(DEFAULTS.unsure_from)))
        print(
            f"{name:33}{flagged:5} of {len(scores):<6} flagged {share(flagged, len(scores))}, "
            f"{unsure - flagged} unsure"
        )
    campaign, caught = campaigns(reported), np.array(odds["reported spam"]) > 0
    by_campaign = [caught[campaign == each].mean() for each in set(campaign)]
    print(f"reported spam, each of {len(by_campaign)} campaigns counted once: {np.mean(by_campaign):.1%}")
    for way in DISGUISES:
        print(
            f"{way:22}",
            ", ".join(f"{name} {np.mean(np.array(kept[way, name]) > 0):.0%}" for name in DISGUISED),
        )
    spam = odds["reported spam"] + odds["later comment spam"]
    scores = np.array(spam + odds["ordinary"])
    for band in reliability(np.arange(len(scores)) < len(spam), scores, DEFAULTS.prior_spam):
        print(
            f"{band.low} to {band.high}: {band.spam} spam, {band.ham} ham, "
            f"predicted {band.predicted:.3f}, observed {band.observed:.3f}"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    folder = parser.parse_args().corpus
    report(folder, (held_out_scorer(folder, fold) for fold in range(FOLDS)))
