"""The contacts in a batch of posts, with what is known of each."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby, islice

from msgspec import Struct

from sdml.model.counts.likelihoods import Likelihoods
from sdml.model.views.view import one_line
from sdml.text.folding import unmask
from sdml.text.markup import CODE_FOLLOWS
from sdml.text.reading import Field, Reading
from sdml.text.urls.links import Link
from sdml.text.urls.popularity import popularities

# A pitch is the text around a contact, in characters before and after its end.
PITCH_BEFORE, PITCH_AFTER = 150, 15
MOST_PITCHES = 3  # with 1, five points less of the padded spam stayed caught
_REST_OF_A_WORD = re.compile(r"[a-zA-Z]{1,20}")


class Mention(Struct, gc=False):
    post: int
    kind: str
    value: str
    field: Field
    in_title: bool
    end: int  # where it first ends in the field's text
    links: Sequence[Link]  # none for a phone number, an address or a handle
    in_ham: int = 0  # how many posts have it or, if it is a page on a shared host, have that host
    in_spam: int = 0
    popularity: int = 0

    @property
    def pitch(self) -> str:
        """It is whole words, on the contact's side of the border between prose and code."""
        text, end = self.field.text, self.end
        start = _word_end(text, end - PITCH_BEFORE) if end > PITCH_BEFORE else 0
        before, after = text[start:end], text[end : _word_end(text, end + PITCH_AFTER)]
        return one_line(before.rpartition(CODE_FOLLOWS)[2] + after.partition(CODE_FOLLOWS)[0])

    @property
    def anchor(self) -> str:
        link = self.links[0]
        return one_line(unmask(f"{link.label or ''} {link.target}"[:PITCH_BEFORE])[0])


def _word_end(text: str, place: int) -> int:
    rest = _REST_OF_A_WORD.match(text, place)
    return rest.end() if rest else place


def mentions_in(readings: Sequence[Reading], likelihoods: Likelihoods) -> list[Mention]:
    mentions = []
    for post, reading in enumerate(readings):
        for field in (reading.title, reading.body):
            if not field.contacts:
                continue
            links = defaultdict(list)
            for link in field.links:
                links[link.contact].append(link)
            for contact, end in zip(field.contacts, field.places, strict=True):
                kind, _, value = contact.partition(":")
                own = () if kind == "handle" else links[contact]
                mentions.append(Mention(post, kind, value, field, field is reading.title, end, own))
    names = [
        f"domain:{each.links[0].domain}" if each.links else f"{each.kind}:{each.value}" for each in mentions
    ]
    counts = likelihoods.named("contact", names)
    known = (counts[:, :2] + counts[:, 2:]).tolist(), popularities(name[7:] for name in names).tolist()
    for mention, (ham, spam), popularity in zip(mentions, *known, strict=True):
        mention.in_ham, mention.in_spam, mention.popularity = ham, spam, popularity * bool(mention.links)
    return mentions


def pitched(mentions: Sequence[Mention]) -> list[Mention]:
    """The few contacts of each body whose pitches are read: the least known, and of those the last."""
    ranked = sorted(
        (each for each in mentions if not each.in_title),
        key=lambda each: (each.post, each.popularity, -each.end),
    )
    return [
        each for _, some in groupby(ranked, lambda each: each.post) for each in islice(some, MOST_PITCHES)
    ]
