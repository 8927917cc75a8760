"""The contacts of the spam that operators have confirmed."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from sdml.model.score import Clue
from sdml.text.reading import Reading
from sdml.text.words import Array

# Sites that anyone can publish on or link to. A small corpus may never have seen them in ham.
WELL_KNOWN = frozenset(
    f"domain:{domain}"
    for domain in """
    stackexchange.com stackoverflow.com superuser.com serverfault.com askubuntu.com mathoverflow.net
    imgur.com wikipedia.org wikimedia.org github.com gitlab.com google.com youtube.com youtu.be microsoft.com
    apple.com amazon.com facebook.com instagram.com twitter.com x.com linkedin.com reddit.com medium.com
    quora.com tiktok.com pinterest.com wordpress.com dropbox.com mozilla.org archive.org arxiv.org doi.org
    python.org pastebin.com jsfiddle.net codepen.io bit.ly goo.gl tinyurl.com t.co t.me wa.me whatsapp.com
    discord.gg discord.com gmail.com yahoo.com outlook.com example.com example.org example.net
    sstatic.net
    """.split()  # noqa: SIM905
)
# Log odds that an operator's word moves a post by, and that it leaves the post at, at the least.
SHIFT = 5.0
CERTAIN = 3.0


@dataclass(frozen=True)
class Memory:
    in_ham: Callable[[Sequence[str]], Array]  # how many of the model's ham posts have each contact
    allowed: frozenset[str]
    confirmed: frozenset[str]
    # A post that warns of a spammer's domain is ham, yet does not make the domain ordinary.
    reported: Counter[str]

    def rare(self, contacts: Sequence[str]) -> set[str]:
        in_ham = zip(contacts, self.in_ham(contacts), strict=True)
        return (
            {contact for contact, ham in in_ham if ham <= self.reported[contact]} - WELL_KNOWN - self.allowed
        )

    def clues(self, readings: Sequence[Reading], odds: Array) -> Iterator[tuple[int, Clue]]:
        for index, reading in enumerate(readings if self.confirmed else ()):
            if (known := list(reading.contacts & self.confirmed)) and (pushed := self.rare(known)):
                kind, _, value = min(pushed).partition(":")
                # An established author who names a spammer's domain is probably reporting it.
                weight = (
                    1.0 if reading.post.by_established_author else max(SHIFT, CERTAIN - float(odds[index]))
                )
                yield index, Clue(f"{kind} in confirmed spam", value, weight)
