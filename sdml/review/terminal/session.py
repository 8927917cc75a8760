"""Where an operator is in the queue, and what each key does."""

from collections.abc import Sequence

from sdml.model.score import Score
from sdml.review.desk import Desk, Wave, new_action
from sdml.review.wording import counted
from sdml.store.state import search
from sdml.store.state.decisions import LABEL_WORDS, Conflict, Seen
from sdml.store.state.labels import Judgement
from sdml.store.state.search import Filter, ScannedPost


class Session:
    def __init__(self, desk: Desk, wanted: Filter, who: str) -> None:
        self._desk, self._wanted, self._who = desk, wanted, who
        self._waves: list[Wave] = []
        self._skipped: set[str] = set()
        self._ticks: dict[str, bool] = {}
        # Each step is the revisions of a verdict, or the keys of skipped posts.
        self._steps: list[tuple[str, list[str]]] = []
        self.open: tuple[Wave, ScannedPost, Score] | None = None
        self.total = 0
        self.message = ""
        self._move_on([])

    def is_ticked(self, wave: Wave, item: ScannedPost) -> bool:
        return len(wave.members) == 1 or self._ticks.get(item.post.key, wave.starts_ticked(item))

    def refresh(self) -> None:
        """What is being read stays as it is, except that a preview gives way to its full text."""
        if not self.open:
            self._move_on([])
            return
        self._count()
        wave, shown, _ = self.open
        for place, item in enumerate(wave.members):
            if item.stage == "preview":
                with self._desk.storage.state.read() as connection:
                    wave.members[place] = search.get(connection, *Seen.of(item.post)[:2]) or item
                if item is shown:
                    self._show(wave, wave.members[place])

    def decide(self, label: Judgement) -> None:
        if not self.open:
            return
        wave = self.open[0]
        chosen = [Seen.of(item.post) for item in wave.members if self.is_ticked(wave, item)]
        if not chosen:
            self.message = "Tick at least one post of this wave first."
            return
        try:
            self._desk.decide(chosen, label, who=self._who, action=(action := new_action()))
            self._steps.append((action, []))
            self.message = f"{counted(len(chosen), 'post')} marked {LABEL_WORDS[label]}."
        except Conflict as error:
            self.message = str(error)
        self.reload()

    def skip(self) -> None:
        if self.open:
            keys = _keys([self.open[0]])
            self._skipped.update(keys)
            self._steps.append(("", keys))
            self.message = "Skipped for this session."
            self.reload()

    def undo(self) -> None:
        if not self._steps:
            self.message = "Nothing to undo."
            return
        action, skipped = self._steps[-1]
        restored = skipped or [post.key for post in self._desk.undo(action, who=self._who).reopened]
        self._steps.pop()
        self._skipped -= {*restored}
        self.message = f"Undone for {counted(len(restored), 'post')}."
        self._move_on(restored + self._from_here())

    def reload(self) -> None:
        self._move_on(self._from_here())

    def move(self, by: int) -> None:
        self.reload()
        if self.open:
            place = min(max(self._waves.index(self.open[0]) + by, 0), len(self._waves) - 1)
            self._show(self._waves[place], self._waves[place].lead)

    def next_member(self) -> None:
        if self.open:
            wave, item, _ = self.open
            self._show(wave, wave.members[(wave.members.index(item) + 1) % len(wave.members)])

    def tick(self) -> None:
        if self.open:
            wave, item, _ = self.open
            self._ticks[item.post.key] = not self.is_ticked(wave, item)

    def _from_here(self) -> list[str]:
        return _keys(self._waves[self._waves.index(self.open[0]) :]) if self.open else []

    def _move_on(self, preferred: Sequence[str]) -> None:
        """Read the queue again, and open the first of these posts that still waits, or else the top one."""
        waves = self._desk.queue(self._wanted, beyond=len(self._skipped))
        self._count()
        self._waves = [wave for wave in waves if not self._skipped.issuperset(_keys([wave]))]
        holding = {key: wave for wave in self._waves for key in _keys([wave])}
        wave = next((holding[key] for key in (*preferred, *holding) if key in holding), None)
        self.open = None
        if wave:
            self._show(wave, wave.lead)

    def _show(self, wave: Wave, item: ScannedPost) -> None:
        self.open = wave, item, self._desk.explain(item.post)

    def _count(self) -> None:
        with self._desk.storage.state.read() as connection:
            self.total = search.count(connection, self._wanted)


def _keys(waves: Sequence[Wave]) -> list[str]:
    return [item.post.key for wave in waves for item in wave.members]
