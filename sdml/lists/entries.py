"""What an entry of a list is."""

from typing import NamedTuple

import msgspec

KINDS = ("domain", "link", "phrase", "regex", "number", "author")
# Strongest first.
ACTIONS = ("block", "watch", "allow")


class ListEntry(msgspec.Struct, frozen=True, gc=False, array_like=True):
    kind: str
    value: str  # as it is shown
    key: str  # as it is matched; two spellings with one key are one entry
    action: str
    site: str = ""  # empty for the whole network
    source: str = ""  # the SmokeDetector list that it came from; empty for the operators' own
    needles: str = ""  # see `sdml.lists.matching.needles`
    id: int = 0  # zero until it is stored
    simplified: bool = False  # stored by release 0.1.0, which dropped accents, signs and paths

    @property
    def identity(self) -> str:
        """What an operator's entry shares with one that would replace it."""
        return f"{self.kind} {self.site} {self.key}"

    def __str__(self) -> str:
        return f"{self.kind} '{self.value}'" + (f" on {self.site}" if self.site else "")


class SignedEntry(NamedTuple):
    entry: ListEntry
    who: str
    at: float


class LabelledHits(NamedTuple):
    """How many of the posts that an entry hits have each label."""

    spam: int = 0
    ham: int = 0
