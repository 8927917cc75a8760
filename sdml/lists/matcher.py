"""The clues that the lists give."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sdml.lists.rules import Rule, Subject
from sdml.model.score import Clue
from sdml.text.reading import Reading
from sdml.text.words import Array

# Log odds that an operator's word moves a post by, and that it leaves the post at, at the least.
SHIFT = 5.0
CERTAIN = 3.0


@dataclass(frozen=True)
class Lists:
    rules: tuple[Rule, ...]

    @property
    def allowed_contacts(self) -> frozenset[str]:
        return frozenset(
            f"{'phone' if kind == 'number' else kind}:{value}"
            for kind, value, action in self.rules
            if action == "allow"
        )

    def clues(self, readings: Sequence[Reading], odds: Array) -> Iterator[tuple[int, Clue]]:
        for index, reading in enumerate(readings if self.rules else ()):
            if matched := list(filter(Subject(reading.post).matches, self.rules)):
                kind, value, action = min(
                    matched, key=lambda rule: (rule.kind != "author", rule.action != "block")
                )
                now = float(odds[index])
                # A spammer can paste an allowed domain or phrase too, so those help but do not settle it.
                down = min(-SHIFT, -CERTAIN - now) if kind == "author" else -SHIFT
                yield (
                    index,
                    Clue(
                        f"{action}ed {kind}", value, max(SHIFT, CERTAIN - now) if action == "block" else down
                    ),
                )
