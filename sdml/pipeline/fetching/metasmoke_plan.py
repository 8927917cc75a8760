"""Which stretch of metasmoke's history to read next. Pure."""

from datetime import UTC, datetime, timedelta

import msgspec
from msgspec.structs import replace

BEGINNING = datetime(2013, 1, 1, tzinfo=UTC)  # before SmokeDetector's first report
LATE_LABELS = timedelta(days=7)
# Each page costs the server a count of the whole window and a walk to its offset, so windows are short.
WINDOW = timedelta(days=30)
SECOND = timedelta(seconds=1)  # metasmoke leaves out both ends of a window


class Gap(msgspec.Struct, frozen=True):
    """A time still to be read, newest first. Its end is fixed, so new reports cannot shift its pages."""

    start: datetime
    end: datetime
    pages_stored: int = 0  # of its newest window

    @property
    def window(self) -> tuple[datetime, datetime]:
        return max(self.start, self.end - WINDOW), self.end


class Plan(msgspec.Struct, frozen=True):
    through: datetime  # all before this has been read, apart from the gaps
    gaps: tuple[Gap, ...] = ()  # newest first

    @classmethod
    def around(cls, stored: tuple[datetime, datetime] | None) -> Plan:
        """For a first fetch, given the time that imported reports already cover."""
        if stored is None:
            return cls(BEGINNING)
        return cls(stored[1], (Gap(BEGINNING, stored[0] + SECOND),) * (stored[0] > BEGINNING))

    def brought_up_to(self, now: datetime, since: datetime | None = None) -> Plan:
        """With a first gap for what is new, which begins a week early for the sake of late feedback."""
        recent = Gap(max(min(self.through, now) - LATE_LABELS, BEGINNING), now)
        through = max(self.through, now)  # a clock that is behind must not have months read again
        if since is None:
            return Plan(through, (recent, *self.gaps))
        missed = [recent] * (self.through != BEGINNING)
        older = (
            Gap(gap.start, min(gap.end, since + SECOND)) for gap in (*missed, *self.gaps) if gap.start < since
        )
        return Plan(through, (Gap(since, now), *older))

    def after_page(self, number: int, *, has_more: bool, served_at: datetime) -> Plan:
        """Having stored a page of the first gap's window."""
        gap, *others = self.gaps
        # If this machine's clock is ahead, the server has not yet seen all of the time that was asked for.
        through = min(self.through, served_at)
        if has_more:
            return Plan(through, (replace(gap, pages_stored=number), *others))
        rest = [Gap(gap.start, gap.window[0] + SECOND)] * (gap.window[0] > gap.start)
        return Plan(through, (*rest, *others))
