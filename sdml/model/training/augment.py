"""The rows that weights are fitted on: real posts, and rearrangements of them that will be met live.

Corpora differ by label: most known spam is only a title, or only a body, with no site. Unless both classes
come in every shape, the model learns the shape and not the spam.
"""

import html
import random
import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import nh3
from msgspec.structs import replace

from sdml.model.features.language import is_multilingual
from sdml.model.views.view import one_line
from sdml.post import Post
from sdml.text.reading import MISSING, Reading, read

PREVIEW_CHARACTERS = 200
MOST_MADE = 500  # rows of each origin, in a fold
# This share of posts is fitted without its site, or without its question, as files often come.
BARE_SHARE = 0.15
RUN_SHARE = 0.4  # what runs of spam titles weigh beside the real spam bodies
# What spam with its links moved to shared hosts weighs. Without it, 14 points less of such spam is caught.
MOVED_SHARE = 0.1
# How often a run of spam titles gets a link, a phone number or neither.
RUN_CONTACTS, PHONE_CHARACTERS = (0.65, 0.2, 0.15), 16
_ADDRESS = re.compile(r"https?://(?:www\.)?([\w-]+)[\w.-]*")


class Row(NamedTuple):
    reading: Reading
    spam: bool
    weight: float = 1
    origin: Literal["real", "run", "moved", "part", "paired", "padded", "preview"] = "real"
    post: int = -1  # its index in the sample, if it is real

    @property
    def shape(self) -> int:
        return (
            bool(self.reading.title.text) + 2 * bool(self.reading.body.text) + 4 * (self.origin == "preview")
        )


class Augmenter:
    """Makes rows from one fold's posts alone."""

    def __init__(self, real: Sequence[Row], padded_share: float) -> None:
        self._padded_share = padded_share
        self._chance = random.Random(0)
        ham = [row.reading.post for row in _by_weight(real) if not row.spam]
        self._sites = [post.site for post in ham if post.site]
        self._questions = [post.title for post in ham if post.title and post.kind == "answer"]
        self._real = [self._placed(row) for row in real]

    def rows(self) -> list[Row]:
        ham, spam = ([row for row in self._real if row.spam == label] for label in (False, True))
        titles = [row for row in spam if row.shape == 1]
        covers = [row for row in _by_weight(ham) if row.shape > 1]
        bodies = [row for row in spam if row.shape > 1]
        runs = list(self._runs(titles, bodies)) if covers else []
        bodies += runs
        runs += self._runs([row for row in ham if row.shape == 1], []) if runs else ()
        paired = list(self._paired(titles, bodies, [row for row in covers if row.shape == 3]))
        made = [*runs, *paired, *self._padded(bodies, covers), *self._moved(bodies, covers)]
        for some in (ham, spam + paired):
            made += self._parts([row for row in some if row.shape == 3])
        return self._real + made

    def _placed(self, row: Row) -> Row:
        """Deal a site and a question to a post without them, or else only ham would ever be on topic."""
        chance, post = self._chance, row.reading.post
        site = post.site or (chance.choice(self._sites) if self._sites else "")
        if chance.random() < BARE_SHARE and not (row.reading.contacts and is_multilingual(site)):
            site = ""
        if post.kind == "answer" and chance.random() < BARE_SHARE:
            post = replace(post, title=None)
        elif post.kind == "answer" and not post.title and self._questions:
            # Half of spam answers are taken to speak to their question.
            stray = row.spam and chance.random() < 0.5
            post = replace(
                post, title=chance.choice(self._questions) if stray else row.reading.body.text[:100]
            )
        return row._replace(reading=replace(row.reading, site=site, post=post, reputation=None))

    def _drawn(self, rows: Sequence[Row], share: float = 1) -> list[Row]:
        """Some of the rows, which together weigh a share of them all."""
        some = self._chance.sample(rows, min(len(rows), MOST_MADE))
        return [row._replace(weight=row.weight * share * len(rows) / len(some), post=-1) for row in some]

    def _rewritten(self, row: Row, post: Post) -> Row:
        return self._placed(row._replace(reading=read(post)))

    def _runs(self, titles: Sequence[Row], bodies: Sequence[Row]) -> Iterator[Row]:
        """Runs of titles stand in for bodies. Most of the spam's get a contact from real spam."""
        chance, targets = self._chance, [link.target for row in bodies for link in row.reading.body.links[:1]]
        phones = [
            field.text[:end][-PHONE_CHARACTERS:]
            for field in (*(row.reading.title for row in titles), *(row.reading.body for row in bodies))
            for contact, end in zip(field.contacts, field.places, strict=True)
            if contact.startswith("phone:")
        ]
        some = self._drawn(titles)
        weight = RUN_SHARE * sum(row.weight for row in bodies) / max(len(some), 1) or 1
        for row in some:
            text = ". ".join(
                each.reading.title.text
                for each in [row, *chance.choices(titles, k=chance.choice((0, 1, 2, 4, 7)))]
            )
            contacts = chance.choices((targets, phones, ()), RUN_CONTACTS)[0] if row.spam else ()
            text += f" {chance.choice(contacts)}" if contacts else ""
            yield self._rewritten(
                row._replace(origin="run", weight=weight), Post(kind="answer", body=html.escape(text))
            )

    def _paired(
        self, titles: Sequence[Row], bodies: Sequence[Row], questions: Sequence[Row]
    ) -> Iterator[Row]:
        """Spam questions, from bodies and titles that came apart. Now and then one half is innocent."""
        chance = self._chance
        for row in self._drawn([row for row in bodies if row.shape == 2]) if questions else ():
            title, body, luck = chance.choice(titles or questions), row, chance.random()
            if luck < BARE_SHARE:
                title = chance.choice(questions)
            elif titles and luck < BARE_SHARE + 0.05:
                body = chance.choice(questions)
            post = replace(body.reading.post, kind="question", title=title.reading.post.title)
            yield self._rewritten(row._replace(origin="paired"), post)

    def _padded(self, bodies: Sequence[Row], covers: Sequence[Row]) -> Iterator[Row]:
        chance = self._chance
        for row in self._drawn(bodies, self._padded_share) if covers else ():
            padding = chance.choices(covers, k=chance.choice((1, 2, 4)))
            parts = [each.reading.post.body or "" for each in (row, *padding)]
            chance.shuffle(parts)
            post = replace(
                padding[0].reading.post, body="\n".join(parts), author=None, question_id=None, id=None
            )
            yield self._rewritten(row._replace(origin="padded"), post)

    def _moved(self, bodies: Sequence[Row], covers: Sequence[Row]) -> Iterator[Row]:
        """Spam that links to pages on the shared hosts that ham links to, which would otherwise excuse it."""
        links = (link for row in covers for link in row.reading.body.links if link.form != "image")
        hosts = sorted({link.host for link in links if link.contact.startswith("link:")})
        linking = [row for row in bodies if row.reading.body.links]
        for row in self._drawn(linking, MOVED_SHARE) if hosts else ():
            post = with_links_moved(row.reading.post, f"{self._chance.choice(hosts)}/")
            yield self._rewritten(row._replace(origin="moved"), post)

    def _parts(self, questions: Sequence[Row]) -> Iterator[Row]:
        """A question's title alone, its body alone, and its preview."""
        for row in self._drawn(questions, BARE_SHARE):
            reading = row.reading
            yield row._replace(
                origin="part", reading=replace(reading, body=MISSING, post=Post(title=reading.post.title))
            )
            yield row._replace(origin="part", reading=replace(reading, title=MISSING))
            yield self._rewritten(row._replace(origin="preview"), preview_of(reading.post))


def _by_weight(rows: Sequence[Row]) -> list[Row]:
    """Unless spam is dealt ham's sites as often as the fit weighs them, a site alone becomes evidence."""
    return [row for row in rows for _ in range(round(row.weight))]


def with_links_moved(post: Post, start: str) -> Post:
    """Each link of the body leads to a page that is named after its domain, and has this start."""
    return replace(post, body=post.body and _ADDRESS.sub(rf"https://{start}\1", post.body))


def preview_of(post: Post) -> Post:
    """A question as the feed shows it: the start of its text, with no markup."""
    text = one_line(nh3.clean(post.body or "", tags=set()))
    return replace(post, body=text[:PREVIEW_CHARACTERS])
