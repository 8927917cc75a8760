"""SmokeDetector's six lists: how each is matched, and what a hit counts for."""

from math import log1p
from typing import Literal, NamedTuple

from sdml.lists.entries import LabelledHits

FieldName = Literal["title", "body", "name"]


class ImportedList(NamedTuple):
    clue: str
    kind: str
    fields: tuple[FieldName, ...]
    most_reputation: int  # a post by an author with more is not matched
    weight: float  # in log odds, for an entry with no labelled hits
    whole_words: bool = False


_TEXT: tuple[FieldName, ...] = ("title", "body")
# scripts/fit_lists.py gives 3.2 for the bad keywords and 0.3 for the watched ones. The other lists hit too
# little ham for a fit. docs/lists.md says how each weight follows from that.
IMPORTED_LISTS = {
    "bad_keywords": ImportedList("listed keyword", "regex", (*_TEXT, "name"), 32, 3.0, whole_words=True),
    "watched_keywords": ImportedList("listed watch", "regex", (*_TEXT, "name"), 32, 0.5, whole_words=True),
    "blacklisted_websites": ImportedList("listed website", "regex", _TEXT, 52, 3.0),
    "blacklisted_usernames": ImportedList("listed author", "regex", ("name",), 1, 2.0),
    "blacklisted_numbers": ImportedList("listed number", "number", _TEXT, 32, 3.0),
    "watched_numbers": ImportedList("listed watched number", "number", _TEXT, 32, 2.0),
}
# An entry starts as if it had hit this many spam posts.
ASSUMED_SPAM = 2
MOST_GAINED = 2.0


def weight_of(source: str, hits: LabelledHits) -> float:
    """An entry's weight, which grows a little with the spam that it hits and fades fast with the ham.

    >>> start = weight_of("bad_keywords", LabelledHits())
    >>> [round(weight_of("bad_keywords", LabelledHits(ham=ham)) / start, 2) for ham in (1, 3, 10)]
    [0.44, 0.16, 0.03]
    """
    precision = (hits.spam + ASSUMED_SPAM) / (hits.spam + hits.ham + ASSUMED_SPAM)
    return (IMPORTED_LISTS[source].weight + min(log1p(hits.spam), MOST_GAINED)) * precision**2
