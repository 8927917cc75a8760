"""The one reading of a post, which the model, the lists, search, waves and the page all use."""

from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter

import msgspec

from sdml.post import Post
from sdml.text.contacts.hints import SPACED, hints_in
from sdml.text.contacts.search import as_written, possible_hosts, search
from sdml.text.contacts.targets import with_targets
from sdml.text.folding import fold, unmask
from sdml.text.folding.spacing import close_up
from sdml.text.markup import CODE_FOLLOWS, Target, names_in_code, read_body, without_marks
from sdml.text.phones import numbers_in
from sdml.text.urls.hosts import readable_host
from sdml.text.urls.links import Link, may_redirect, named_host, redirects

# Stack Exchange allows 150 characters of title and 65,536 of body source.
LONGEST_TITLE = 300
LONGEST_BODY = 1_000_000
# A larger batch looks each common token up fewer times, and takes more memory.
BATCH_CHARACTERS = 3_000_000
# With fewer characters of prose, as in "Try this:", the code is the post.
SHORTEST_PROSE = 80
TITLE, BODY = 0, 1

_END, _PATH = attrgetter("end"), attrgetter("path")


class Field(msgspec.Struct, frozen=True, gc=False):
    """A title or a body."""

    text: str = ""  # unmasked: the prose, with each link's target after its label, and then any code blocks
    links: tuple[Link, ...] = ()
    contacts: tuple[str, ...] = ()  # sorted, each as `kind:value`
    disguises: int = 0
    places: tuple[int, ...] = ()  # where in the text each contact first ends

    @property
    def code_contacts(self) -> set[str]:
        """The contacts that occur only in code blocks."""
        prose = self.prose_length
        return {contact for contact, end in zip(self.contacts, self.places, strict=False) if end > prose}

    @property
    def prose_length(self) -> int:
        return self.text.find(CODE_FOLLOWS) % (len(self.text) + 1)

    @property
    def read_length(self) -> int:
        """How much of the text is read as prose."""
        length = self.prose_length
        return len(self.text) if length < SHORTEST_PROSE else length


MISSING = Field()


class Reading(msgspec.Struct, frozen=True, gc=False):
    title: Field = MISSING
    body: Field = MISSING
    site: str = ""
    reputation: int | None = None
    post: Post = Post()

    @property
    def contacts(self) -> set[str]:
        return {*self.title.contacts, *self.body.contacts}

    @property
    def links(self) -> tuple[Link, ...]:
        return self.title.links + self.body.links

    @property
    def text(self) -> str:
        return f"{self.title.text}\n{self.body.text}"

    @property
    def hosts(self) -> set[str]:
        """Every host that the post may name, for lists: also in e-mail addresses, and doubtful ones."""
        hosts = {link.host for link in self.links}
        hosts.update(contact.rpartition("@")[2] for contact in self.contacts if contact.startswith("email:"))
        # Unmasking has changed the spelling of any international host into somebody else's.
        unmasked = {fold(readable_host(host)) for host in hosts if "xn--" in host}
        for field in (self.title, self.body):
            hosts |= possible_hosts(field.text[: field.read_length]) - unmasked
        return hosts

    @property
    def numbers(self) -> set[str]:
        """The key of every number that the post may hold, for lists."""
        phones = {contact.removeprefix("phone:") for contact in self.contacts if contact.startswith("phone:")}
        return phones | numbers_in(self.title.text) | numbers_in(self.body.text)

    def field(self, which: int) -> Field:
        return self.body if which == BODY else self.title


def read(post: Post) -> Reading:
    """What a post says, and whom it lets a reader reach.

    >>> post = Post(title="Call l-8OO-555-0|99", body='<a href="//x.pills.example/buy">now</a>')
    >>> sorted(read(post).contacts)
    ['domain:pills.example', 'phone:8005550199']
    """
    html = (post.body or "")[:LONGEST_BODY]
    body = read_body(html) if html else None
    return Reading(
        as_field(post.own_title, longest=LONGEST_TITLE),
        _field(body.outline, body.targets, html) if body else MISSING,
        post.site or "",
        post.reputation,
        post,
    )


def as_field(text: str, longest: int = LONGEST_BODY) -> Field:
    """The reading of plain text."""
    return _field(without_marks(text[:LONGEST_BODY]), (), "", longest) if text else MISSING


def _field(written: str, targets: Sequence[Target], html: str, longest: int = LONGEST_BODY) -> Field:
    text, disguises = unmask(written)
    text = text.strip()[:longest]
    hints = hints_in(text)
    if not hints and not targets:
        return Field(text, (), (), disguises) if text else MISSING
    if SPACED in hints:
        text, spaced = close_up(text)
        disguises += spaced
        hints = hints_in(text)
    links, others = search(text, hints) if hints else ([], [])
    if links and "<code>" in html:
        code = names_in_code(html)
        links = [link for link in links if link.target not in code or named_host(link.target, in_code=True)]
    if links and not written.isascii():
        links = list(as_written(links, written))
    if targets:
        text, links, others = with_targets(text, targets, links, others)
    if may_redirect("".join(map(_PATH, links))):
        links += [inner for link in links for inner in redirects(link)]
    links.sort(key=_END)
    # The first place of each contact is written last, and so stays.
    places = {link.contact: link.end for link in reversed(links)}
    for contact, end in others:
        places[contact] = min(end, places.get(contact, end))
    contacts = tuple(sorted(places))
    return Field(text, tuple(links), contacts, disguises, tuple(map(places.__getitem__, contacts)))


def batches(posts: Iterable[Post]) -> Iterator[list[Post]]:
    batch, size = [], 0
    for post in posts:
        batch.append(post)
        size += 200 + len(post.body or "")
        if size >= BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
