"""What the starter model learns from, with each kind of post weighed and kept in folds with its like."""

import gzip
import html
import json
import random
import re
import zlib
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from sdml.model.training.fit import Recipe
from sdml.model.training.sample import FOLDS
from sdml.pipeline.sampling import read_sample
from sdml.post import Post

# Bots' link drops are many and easy. Spam that passes for a person's is what reaches Stack Exchange.
# False alarms come from unseen sites, and from honest posts on spam's subjects. Invented spam must not
# outweigh the real.
WEIGHTS = {
    "human-like comments": 2,
    "profile spam": 2,
    "spammers' pages": 4,
    "ordinary, unseen site": 3,
    "invented ham": 1.3,
    "invented spam": 0.5,
}
# These sites are split by time, to fit what a site's own words are worth. The others are left out whole, as
# most of the network will be new to the starter.
SPLIT_SITES = (
    "stackoverflow.com",
    *(f"{name}.stackexchange.com" for name in ("math", "beer", "movies", "crypto", "anime.meta")),
)
# The largest of the others are spread by hand, so that the folds are of a size.
SITE_FOLDS = {
    "cooking": 0,
    "biology": 1,
    "devops": 2,
    "pt": 2,
    "cardano": 3,
    "es": 3,
    "ru": 4,
    "askubuntu": 4,
}
# Spammers pad, so the starter is made to expect it. Reading each post as a whole too would halve the
# speed of scoring, for 1% less loss. So large a corpus can bear loose weights: at a firmness of 1, two points
# less of the human-like spam was flagged, with as many false alarms.
RECIPE = Recipe(padded_share=0.7, views=("title", "passage", "pitch", "anchor", "advert"), firmness=0.1)
LARGEST_BLOG = "eduardoboucas/popcorn"


class Example(NamedTuple):
    post: Post
    kind: str
    fold: int = -1
    counted: bool = True  # in the likelihoods. Every example teaches the corrections and the weights


def records(corpus, *names):
    """The rows as they are, with the blog and the campaign that sdml's own reader drops."""
    rows = []
    for name in names:
        with gzip.open(corpus / f"{name}.jsonl.gz") as file:
            rows += map(json.loads, file)
    return rows


def as_post(row):
    return msgspec.convert(row | {"reputation": None}, Post)


def fold_of(name):
    return zlib.crc32(name.encode()) % FOLDS


def web_spam(corpus):
    """Its platform escaped the spammers' links, and the words "a href" would give a quarter of it away."""
    return [as_post(row | {"body": html.unescape(row["body"])}) for row in records(corpus, "web-spam")]


def invented(name):
    """Posts that a language model wrote, for the kinds of spam and of honest posts that the real data lacks.

    No published figure is measured on them. The marks of fiction, ".example" and 555, are replaced here so
    that they teach nothing.
    """
    chance, lines = random.Random(0), Path(__file__).with_name(f"starter_{name}.jsonl").read_text("utf-8")
    lines = re.sub("555", lambda _: str(chance.randrange(220, 1000)), lines.replace(".example", ".com"))
    return [as_post(json.loads(line)) for line in lines.split("\n") if line]


def examples(corpus):
    """The corpus's test files, its reports and its forums stay out, so that they can measure the starter."""
    for row in records(corpus, "titles/train"):
        yield Example(as_post(row), f"{row['label']} titles")
    for row in records(corpus, "ordinary/train", "ordinary/more"):
        name = row["site"].partition(".")[0]
        if row["site"] in SPLIT_SITES:
            yield Example(as_post(row), "ordinary")
        else:
            yield Example(as_post(row), "ordinary, unseen site", SITE_FOLDS.get(name, fold_of(name)))
    for row in records(corpus, "comments/train"):
        kind = (
            "ham comments"
            if row["label"] == "ham"
            else "human-like comments"
            if row.get("human_like")
            else "link drops"
        )
        yield Example(
            as_post(row), kind, fold_of(row["campaign"] if row["blog"] == LARGEST_BLOG else f"{row['blog']}x")
        )
    for post in web_spam(corpus):
        yield Example(post, "profile spam", fold_of(post.body.split()[0]))  # often its author's name
    for row in records(corpus, "seo-pages"):
        yield Example(as_post(row), "spammers' pages", fold_of(row["campaign"]))
    # The look-alikes are spam that is mostly honest words, and honest posts that resemble spam. Counting
    # their words cost a point of the real comment spam, and two of the profile spam.
    for name, counted in ("invented", True), ("look_alikes", False):
        for number, post in enumerate(invented(name)):
            is_title = post.label == "spam" and not post.body
            kind = "invented spam title" if is_title else f"invented {post.label}"
            yield Example(post, kind, number // 8 % FOLDS, counted)  # neighbours are of a kind


def as_sample(some):
    return replace(
        read_sample([each.post for each in some]),
        copies=np.array([each.counted for each in some], int),
        weights=np.array([WEIGHTS.get(each.kind, 1) for each in some]),
        groups=np.array([each.fold for each in some]),
    )
