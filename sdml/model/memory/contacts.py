"""Which contacts a spammer may be advertising, and what the labels say of each."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import compress
from math import log
from typing import NamedTuple

from sdml.model.memory.shelves import LabelCounts, Shelves
from sdml.model.memory.weights import CERTAIN, CONTACT
from sdml.text.urls.popularity import OBSCURE, popularities
from sdml.text.words import Array

# Flagging an honest post costs more than missing spam, so it takes more than this many spam to outweigh one.
HAM_WORTH = 2
# No list tells the well-known projects on these hosts from a spammer's, so each is presumed half innocent.
_CITED_HOSTS = ("github.com", "raw.githubusercontent.com", "gitlab.com", "bitbucket.org", "sourceforge.net")
_CITED = tuple(f"link:{host}/" for host in (*_CITED_HOSTS, "npmjs.com", "pypi.org", "huggingface.co"))
_PRESUMED_HAM = 0.5
# Makes one unopposed label worth `CERTAIN`.
_SMOOTHING = 0.05


class TrackRecord(NamedTuple):
    """How many spam and honest posts have had a contact."""

    spam: int
    ham: float

    @property
    def tainted(self) -> bool:
        return self.spam > HAM_WORTH * self.ham

    @property
    def weight(self) -> float:
        against = HAM_WORTH * self.ham
        return CONTACT * (self.spam - against) / (self.spam + against)

    @property
    def odds(self) -> float:
        """The log odds that a post with this contact is spam, by these counts alone.

        >>> [round(TrackRecord(spam, ham).odds, 1) for spam, ham in [(1, 0), (5, 1), (1, 1)]]
        [3.0, 0.9, -0.7]
        """
        return min(log((self.spam + _SMOOTHING) / (HAM_WORTH * self.ham + _SMOOTHING)), CERTAIN)


@dataclass(frozen=True)
class Contacts:
    shelves: Shelves
    in_ham: Callable[[Sequence[str]], Array]  # how many of the model's ham posts have each contact
    allowed: frozenset[str]

    def records(self, contacts: Collection[str]) -> dict[str, TrackRecord]:
        """For those that are neither allowed nor popular."""
        obscure = _obscure({*contacts} - self.allowed) if contacts else []
        if not obscure:
            return {}
        tallies, records = self.shelves.tallies(obscure), {}
        for contact, counted in zip(obscure, self.in_ham(obscure).tolist(), strict=True):
            tally = tallies.get(contact, LabelCounts())
            # An established author who warns of a spammer's domain is cleared, but the domain is not.
            ham = max(counted, tally.ham) - tally.established_ham
            records[contact] = TrackRecord(tally.spam, ham or _PRESUMED_HAM * contact.startswith(_CITED))
        return records

    def rare(self, contacts: Collection[str]) -> set[str]:
        """Those that honest posts are not known to use."""
        return {name for name, record in self.records(contacts).items() if record.tainted or not record.ham}


def _obscure(contacts: Collection[str]) -> list[str]:
    domains = [contact for contact in contacts if contact.startswith("domain:")]
    popular = set(compress(domains, popularities(name.removeprefix("domain:") for name in domains) > OBSCURE))
    # A link without a path is to the shared host itself.
    popular.update(name for name in contacts if name.startswith("link:") and "/" not in name.rstrip("/"))
    return [contact for contact in contacts if contact not in popular]
