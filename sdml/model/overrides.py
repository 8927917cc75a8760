"""What the operators have said outright: their lists, and the contacts of the spam that they confirmed."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from sdml.model.likelihoods import Likelihoods
from sdml.model.rules import Rule, Subject
from sdml.model.score import Clue
from sdml.post import Post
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
class Overrides:
    rules: tuple[Rule, ...] = ()
    confirmed: frozenset[str] = frozenset()
    # A post that warns of a spammer's domain is ham, yet does not make the domain ordinary.
    reported: Counter[str] = field(default_factory=Counter)

    def rare(self, likelihoods: Likelihoods, contacts: Sequence[str]) -> set[str]:
        counts = likelihoods.named("contact", contacts)
        allowed = {
            f"{'phone' if kind == 'number' else kind}:{value}"
            for kind, value, action in self.rules
            if action == "allow"
        }
        in_ham = zip(contacts, counts[:, ::2].max(1), strict=True)
        unused = {contact for contact, ham in in_ham if ham <= self.reported[contact]}
        return unused - WELL_KNOWN - allowed

    def clues(
        self, likelihoods: Likelihoods, posts: Sequence[Post], readings: Sequence[Reading], odds: Array
    ) -> Iterator[tuple[int, Clue]]:
        """At most one clue a post, which goes on top of its log odds."""
        for index, (post, reading) in enumerate(
            zip(posts, readings, strict=True) if self.rules or self.confirmed else ()
        ):
            subject, now = Subject(post), float(odds[index])
            contacts = {*reading.title.contacts, *reading.body.contacts}
            matched = sorted((rule for rule in self.rules if subject.matches(rule)), key=_precedence)
            pushed = (
                sorted(self.rare(likelihoods, known)) if (known := list(contacts & self.confirmed)) else []
            )
            up, down = max(SHIFT, CERTAIN - now), min(-SHIFT, -CERTAIN - now)
            if matched and (matched[0].action == "block" or matched[0].kind == "author"):
                kind, value, action = matched[0]
                yield index, Clue(f"{action}ed {kind}", value, up if action == "block" else down)
            elif pushed:
                kind, _, value = pushed[0].partition(":")
                # An established author who names a spammer's domain is probably reporting it.
                yield (
                    index,
                    Clue(f"{kind} in confirmed spam", value, 1.0 if post.by_established_author else up),
                )
            elif matched:
                # A spammer can paste an allowed domain or phrase too, so those help but do not settle it.
                yield index, Clue(f"allowed {matched[0].kind}", matched[0].value, -SHIFT)


def _precedence(rule: Rule) -> tuple[bool, bool]:
    return rule.kind != "author", rule.action != "block"
