"""The contacts in a batch of posts, with what is known of each."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby, islice

import numpy as np
from msgspec import Struct

from sdml.model.counts.likelihoods import Likelihoods
from sdml.model.views.paragraphs import paragraph
from sdml.model.views.view import one_line
from sdml.text.folding import unmask
from sdml.text.reading import Field, Reading
from sdml.text.urls.links import Link
from sdml.text.urls.popularity import popularities

# In characters. A pitch reaches so far to each side of its contact.
PITCH_REACH, LONGEST_ANCHOR = 300, 150
MOST_PITCHES = 3  # with 1, five points less of the padded spam stayed caught


class Mention(Struct, gc=False):
    post: int
    kind: str
    value: str
    field: Field
    in_title: bool
    end: int  # where it first ends in the field's text
    links: Sequence[Link]  # none for a phone number, an address or a handle
    in_ham: int = 0  # how many posts have it
    in_spam: int = 0
    popularity: int = 0
    on_usual_host: bool = False  # whether more ham than spam links to its host, which may be a shared one

    @property
    def is_familiar(self) -> bool:
        """Anyone can have a page on a usual host, so only a picture there is taken on the host's credit."""
        return self.in_ham > self.in_spam or (self.on_usual_host and self.links[0].form == "image")

    @property
    def pitch(self) -> str:
        return paragraph(self.field.text, self.end, PITCH_REACH)

    @property
    def anchor(self) -> str:
        link = self.links[0]
        return one_line(unmask(f"{link.label or ''} {link.target}"[:LONGEST_ANCHOR])[0])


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
    domains = [each.links[0].domain if each.links else "" for each in mentions]
    names = [f"{each.kind}:{each.value}" for each in mentions] + [f"domain:{each}" for each in domains]
    counts = likelihoods.named("contact", names)
    contacts, hosts = np.split(counts[:, :2] + counts[:, 2:], 2)
    known = contacts.tolist(), (hosts[:, 0] > hosts[:, 1]).tolist(), popularities(domains).tolist()
    for mention, (ham, spam), usual, popularity in zip(mentions, *known, strict=True):
        mention.in_ham, mention.in_spam, mention.on_usual_host = ham, spam, usual
        mention.popularity = popularity * bool(mention.links)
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
