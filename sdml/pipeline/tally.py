"""What became of the records of an import or a fetch."""

from collections.abc import Iterator

import msgspec

from sdml.sources.records import Skipped
from sdml.text.printable import printable

PLACES_SHOWN = 10


class SkipCount(msgspec.Struct):
    count: int = 0
    places: list[str] = []  # the first few


class Tally(msgspec.Struct, kw_only=True):
    source: str | None = None  # of a fetch
    added: int = 0
    updated: int = 0
    duplicate: int = 0
    skipped: int = 0
    relabelled: int = 0  # of those updated
    removed: int = 0
    reasons: dict[str, SkipCount] = {}
    notes: list[str] = []

    def skip(self, skipped: Skipped) -> None:
        self.skipped += 1
        reason = self.reasons.setdefault(skipped.reason, SkipCount())
        reason.count += 1
        if len(reason.places) < PLACES_SHOWN:
            reason.places.append(f"{skipped.where} ({skipped.detail})" if skipped.detail else skipped.where)

    def __str__(self) -> str:
        """The account in plain words, safe for a terminal."""
        return "\n".join(map(printable, self._lines()))

    def _lines(self) -> Iterator[str]:
        counts = (f"{getattr(self, name):,} {name}" for name in ("added", "updated", "duplicate", "skipped"))
        yield (f"{self.source}: " if self.source else "") + ", ".join(counts)
        if self.relabelled:
            yield f"  {self.relabelled:,} of those updated changed label"
        if self.removed:
            yield f"  {self.removed:,} removed, as feedback is now in conflict, withdrawn or says vandalism"
        for reason, skips in self.reasons.items():
            yield f"  {skips.count:,} skipped: {reason}"
            yield from (f"    {place}" for place in skips.places)
            if skips.count > len(skips.places):
                yield f"    and {skips.count - len(skips.places):,} more"
        yield from self.notes
