"""Where an operator is in the queue, and what each key does."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from sdml.model.score import Score
from sdml.review.desk import Desk, Wave, new_action
from sdml.review.operators.identity import Identity
from sdml.review.seat import Seat
from sdml.review.wording import counted, undone_words
from sdml.store.state.posts.search import Filter, ScannedPost
from sdml.store.state.review.decisions import LABEL_WORDS, AlreadyDecided, Seen, TextChanged
from sdml.store.state.review.labels import Judgement

# Nobody reads a post sooner than this, so an earlier key was meant for the one before.
GLANCE_SECONDS = 0.3
# A post that opens unasked takes longer to notice.
SURPRISE_SECONDS = 3 * GLANCE_SECONDS


class OnScreen(NamedTuple):
    wave: Wave
    item: ScannedPost
    score: Score


class UndoStep(NamedTuple):
    action: str | None  # None for a skip
    keys: list[str]


class Session:
    """`live` says that a person is pressing the keys, and that they do not come from a script."""

    def __init__(self, desk: Desk, wanted: Filter, who: Identity, *, live: bool) -> None:
        self._desk, self._who, self._live = desk, who, live
        self._seat = Seat(desk, wanted, new_action(), who.name)
        self._skipped: set[str] = set()
        self._ticks: dict[str, bool] = {}
        self._steps: list[UndoStep] = []
        self._refused: tuple[list[Seen], Judgement] | None = None
        self._readable_at = 0.0
        self.open: OnScreen | None = None
        self.message = ""
        self._move_on([])

    def is_ticked(self, wave: Wave, item: ScannedPost) -> bool:
        return len(wave.members) == 1 or self._ticks.get(item.post.key, wave.starts_ticked(item))

    def refresh(self) -> None:
        """What is being read stays as it is, except that a preview gives way to its own full text."""
        if not self.open:
            self._move_on([])
            self._readable_at = time.monotonic() + SURPRISE_SECONDS
            return
        wave, shown, _ = self.open
        self.view = self._seat.view(wave.keys, self._skipped)
        self._seat.show(shown.post.key)
        latest = {item.preview_hash: item for item in self._seat.stored(wave.keys)}
        for place, item in enumerate(wave.members):
            if (full := latest.get(item.post.text_hash)) and full.seq == item.seq:
                wave.members[place] = full
                if item is shown:
                    self._show(wave, full)

    def decide(self, label: Judgement) -> None:
        if not self.open:
            return
        wave = self.open.wave
        if self._live and time.monotonic() < self._readable_at:
            self.message = "Not yet: the post on screen was changing. Nothing was recorded."
        elif seen := [Seen.of(item.post) for item in wave.members if self.is_ticked(wave, item)]:
            self._record(seen, label)
        else:
            self.message = "Tick at least one post of this wave first."

    def overrule(self) -> None:
        if self._refused:
            self._record(*self._refused)

    def skip(self) -> None:
        if self.open:
            self._skipped.update(self.open.wave.keys)
            self._steps.append(UndoStep(None, self.open.wave.keys))
            self.message = "Skipped for this session."
            self._move_on(self._from_here())

    def undo(self) -> None:
        if not self._steps:
            self.message = "Nothing to undo."
            return
        action, keys = self._steps[-1]
        self._skipped -= {*keys}
        if action:
            undone = self._desk.undo(action, who=self._who.name)
            self.message, keys = undone_words(undone), [post.key for post in undone.reopened] or keys
            self.view = self._seat.view(keys, self._skipped)
            self._ticks |= dict.fromkeys(keys, True)
            self._enter(self._seat.exactly(keys))
        else:
            self.message = "No longer skipped."
            self._move_on(keys, back=True)
        self._steps.pop()

    def reload(self) -> None:
        self._move_on(self._from_here(), back=True)

    def move(self, by: int) -> None:
        if self.open:
            self.view = self._seat.view(self.open.wave.keys, self._skipped)
            waves, place = self.view.waves, self._place()
            target = 0 if place is None else min(max(place + by, 0), len(waves) - 1)
            self._enter(waves[target] if waves else None)

    def next_member(self) -> None:
        if self.open:
            wave, item, _ = self.open
            self._show(wave, wave.members[(wave.members.index(item) + 1) % len(wave.members)])

    def tick(self) -> None:
        if self.open:
            wave, item, _ = self.open
            self._ticks[item.post.key] = not self.is_ticked(wave, item)

    def leave(self) -> None:
        self._seat.show("")

    def _record(self, seen: list[Seen], label: Judgement) -> None:
        action, who, following = new_action(), self._who, self._from_here()
        try:
            changed = self._desk.decide(seen, label, who=who.name, action=action, trusted=who.verified)
        except TextChanged as refusal:
            self.message = str(refusal)
        except AlreadyDecided as refusal:
            self.message = str(refusal)
            if {*refusal.labels.values()} != {label}:
                known = [each._replace(label=refusal.labels.get(each.key, each.label)) for each in seen]
                self._refused = known, label
                self.message += f" Press w to overrule and mark {LABEL_WORDS[label]}, or r to leave it so."
                return
        else:
            self._steps.append(UndoStep(action, [each.key for each in seen]))
            self.message = f"{counted(len(changed), 'post')} marked {LABEL_WORDS[label]}."
        self._move_on(following)

    def _place(self) -> int | None:
        keys = {*self.open.wave.keys} if self.open else set()
        return next((place for place, wave in enumerate(self.view.waves) if keys & {*wave.keys}), None)

    def _from_here(self) -> list[str]:
        following = self.view.waves[self._place() or 0 :]
        return [*self.open.wave.keys, *(key for wave in following for key in wave.keys)] if self.open else []

    def _move_on(self, preferred: Sequence[str], *, back: bool = False) -> None:
        self.view = self._seat.view(preferred[:1] if back else (), self._skipped)
        self._enter(self.view.next_free(preferred, back=back))

    def _enter(self, wave: Wave | None) -> None:
        self.open = self._refused = None
        if wave:
            self._show(wave, wave.lead)
        self._seat.show(self.open.item.post.key if self.open else "")
        self._readable_at = time.monotonic() + GLANCE_SECONDS

    def _show(self, wave: Wave, item: ScannedPost) -> None:
        if found := self._desk.read(*Seen.of(item.post)[:2]):
            wave.members[wave.members.index(item)] = found[0]
            self.open = OnScreen(wave, *found)
