"""How a link to a little-known site is written and placed."""

import re
from collections.abc import Callable
from itertools import pairwise

from sdml.model.batch import Batch, once
from sdml.model.features.contacts import mention
from sdml.model.features.feature import Evidence, Feature, feature
from sdml.model.views.mentions import Mention
from sdml.text.urls.hosts import registered_domain
from sdml.text.urls.links import Link, named_host
from sdml.text.urls.popularity import LARGE, WELL_KNOWN, popularities

_POINTING = re.compile(r"\b(this|here)\b", re.IGNORECASE)
_NO_LETTER = re.compile(r"[\W_\d]")
_UPLOADS = "i.sstatic.net", "i.stack.imgur.com"
SHORTEST_NAME = 5
NEAR_THE_END = 15  # characters


@once
def _little_known(batch: Batch) -> list[tuple[Mention, Link]]:
    mentions = (each for each in batch.mentions if each.popularity < WELL_KNOWN)
    return [(each, link) for each in mentions for link in each.links]


def link(name: str, start: float, test: Callable[[Link], object]) -> Feature:
    def compute(batch: Batch) -> Evidence:
        return Evidence.found(
            batch.size, {each.post: each.value for each, link in _little_known(batch) if test(link)}
        )

    return Feature(name, "contact", start, compute)


def _other_site(link: Link) -> str | None:
    """The domain that a link's label names, unless the link leads there."""
    host = link.label and "." in link.label and named_host(link.label)
    return domain if host and (domain := registered_domain(host)) != link.domain else None


def _impersonates(link: Link) -> bool:
    """An honest label may name a small site's old address. In the training data, none names a large site."""
    named = _other_site(link)
    return bool(named and popularities([named])[0] >= LARGE)


def _keywords(link: Link) -> bool:
    """A few words for search engines to rank, and not a title or a pointer."""
    return link.label is not None and 1 <= link.label.count(" ") <= 5 and not _POINTING.search(link.label)


@feature("author's name in the domain", group="contact", start=4.5)
def own_domain(batch: Batch) -> Evidence:
    """It starts at its log ratio in the training data: 51 of 2,439 spam, and 4 of 17,796 ordinary posts."""
    found = {}
    for each in batch.mentions:
        if each.kind == "domain" and (author := batch.readings[each.post].post.author):
            name = _NO_LETTER.sub("", author.lower())
            if len(name) >= SHORTEST_NAME and name in _NO_LETTER.sub("", each.value):
                found[each.post] = each.value
    return Evidence.found(batch.size, found)


@once
def _pictures(batch: Batch) -> dict[tuple[int, int], str]:
    """The host of each picture that is a link's label, by the link's post and end."""
    linking = {each.post for each in batch.mentions}
    return {
        (post, anchor.end): picture.host
        for post in linking
        for picture, anchor in pairwise(batch.readings[post].body.links)
        if picture.form == "image"
        and anchor.form == "anchor"
        and not batch.readings[post].body.text[picture.end : anchor.end - len(anchor.target)].strip()
    }


@feature("link on an uploaded picture", group="contact", start=-1)
def banner(batch: Batch) -> Evidence:
    """Most sites let no new account show a picture."""
    found = {
        each.post: each.value
        for each, link in _little_known(batch)
        if _pictures(batch).get((each.post, link.end)) in _UPLOADS
    }
    return Evidence.found(batch.size, found)


@feature("link hidden in punctuation", group="contact", start=3)
def hidden(batch: Batch) -> Evidence:
    found = {
        each.post: each.value
        for each, link in _little_known(batch)
        if link.label is not None
        and not any(map(str.isalnum, link.label))
        and (each.post, link.end) not in _pictures(batch)
    }
    return Evidence.found(batch.size, found)


FEATURES = (
    banner,
    hidden,
    link("link whose label names another site", 5, _other_site),
    link("link that passes for a well-known site", 2, _impersonates),
    # The starter does as well without these two, but a small corpus makes up to a tenth more errors.
    link("link labelled with keywords", 0.3, _keywords),
    link("link to a front page", 0.5, lambda link: not link.path.strip("/#")),
    link("disguised link", 1, lambda link: link.form == "disguised"),
    mention(
        "link at the very end",
        0.5,
        lambda each: (
            each.popularity < WELL_KNOWN
            and each.links
            and each.field.prose_length - each.links[-1].end < NEAR_THE_END
        ),
    ),
    own_domain,
)
