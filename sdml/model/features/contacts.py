"""Spam says where to go. Only unfamiliar contacts count, not the links that ordinary posts share."""

import math
from collections.abc import Callable

from sdml.model.batch import Batch
from sdml.model.features.feature import Evidence, Feature, feature
from sdml.model.views.mentions import Mention
from sdml.text.urls.popularity import LARGE, OBSCURE

# Spam links to well-known sites too, and a corpus holds far more spam than the network does.
SPAM_PER_HAM = 10


def mention(name: str, start: float, test: Callable[[Mention], object]) -> Feature:
    """A feature that a post has if one of its contacts passes a test."""

    def compute(batch: Batch) -> Evidence:
        return Evidence.found(batch.size, {each.post: each.value for each in batch.mentions if test(each)})

    return Feature(name, "contact", start, compute)


@feature("contact seen in spam", group="contact", start=1)
def seen_in_spam(batch: Batch) -> Evidence:
    def strength(each: Mention) -> float:
        return min(math.log1p(each.in_spam / (1 + SPAM_PER_HAM * each.in_ham)), 2)

    # A label on spam that also cites a large site must not count against everyone who cites it.
    suspects = (
        each for each in batch.mentions if each.in_spam and each.popularity < LARGE and each.kind != "link"
    )
    worst = {each.post: each for each in sorted(suspects, key=strength)}
    return Evidence.found(
        batch.size, {post: each.value for post, each in worst.items()}, map(strength, worst.values())
    )


@feature("no unfamiliar link or contact", group="contact", start=-0.5)
def no_contact(batch: Batch) -> Evidence:
    """Only a whole body can show that there is none."""
    return Evidence((batch.lacks_contact & ~batch.previews).astype(float))


@feature("links only to hosts that ordinary posts use", group="contact", start=-0.5)
def usual_hosts(batch: Batch) -> Evidence:
    others = {each.post for each in batch.mentions if not each.on_usual_host}
    return Evidence.found(batch.size, {each.post: "" for each in batch.mentions if each.post not in others})


FEATURES = (
    mention(
        "obscure domain", 2, lambda each: each.links and each.popularity == OBSCURE and not each.on_usual_host
    ),
    mention("page on a shared host", 0.3, lambda each: each.kind == "link" and not each.on_usual_host),
    mention("phone", 4, lambda each: each.kind == "phone"),
    mention("email", 2, lambda each: each.kind == "email"),
    mention("handle", 4, lambda each: each.kind == "handle"),
    usual_hosts,
    seen_in_spam,
    no_contact,
)
