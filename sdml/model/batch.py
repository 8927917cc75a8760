"""A batch of posts as features see it. What several features need is worked out only once."""

from collections.abc import Callable, Sequence
from functools import cached_property, wraps
from typing import Any

import numpy as np

from sdml.model.artifact import Fit
from sdml.model.counts.likelihoods import Likelihoods
from sdml.model.views.mending import mended
from sdml.model.views.mentions import Mention, mentions_in, pitched
from sdml.model.views.paragraphs import without_addresses
from sdml.model.views.view import View, one_line
from sdml.model.views.windows import Windows, is_long, passages, worst_windows
from sdml.model.views.wording import Wording
from sdml.post import Post
from sdml.text.reading import BODY, TITLE, Reading
from sdml.text.tokens import FAMILIES, SINGLE_WORDS, STYLE_FAMILIES
from sdml.text.words import Array

# In characters. An advert of 700 missed more of the spammers' pages.
LONGEST_WHOLE, LONGEST_ADVERT = 4000, 1500
# Without it, the few words beside a bare link count too much, and half a point less spam is caught.
EXCERPT_SHRINKAGE = 1 / 3


class Batch:
    """A body is read by its words alone, and its suspect parts also by their pairs and shapes.

    The pairs of every body gained under 2%, for an eighth of the time. Spelling is the slowest to read, and
    is left out of passages, pitches and adverts, where it gained 1% at most.
    """

    def __init__(
        self,
        readings: Sequence[Reading],
        likelihoods: Likelihoods,
        fit: Fit,
        *,
        previews: Array | bool = False,
        threads: Sequence[Post] = (),
    ) -> None:
        self.readings = mended(readings, likelihoods)
        self.likelihoods, self.fit, self.threads = likelihoods, fit, threads
        self.size = len(readings)
        self.previews = np.broadcast_to(previews, self.size)  # whether each body is only its start
        self.kept: dict[object, Any] = {}
        self._sites = [reading.site for reading in readings]

    @cached_property
    def title(self) -> Wording:
        owners = self._having(TITLE)
        texts = [one_line(self.readings[post].title.text) for post in owners]
        return self._closely("title", texts, owners, field=TITLE)

    @cached_property
    def body(self) -> Wording:
        """Its prose. Code can be a body's passage, but pasting some in must excuse nothing."""
        owners = self._having(BODY)
        fields = [self.readings[post].body for post in owners]
        view = View(
            [each.text for each in fields],
            owners,
            self.readings,
            SINGLE_WORDS,
            [each.read_length for each in fields],
        )
        return self._wording("body", view)

    @cached_property
    def whole(self) -> Wording:
        """The title and the prose as one text. Reading it so closely is slow, so not every model does."""
        title, body = "title" in self.fit.whole, "body" in self.fit.whole
        texts = [
            one_line(
                f"{each.title.text * title} {each.body.text[: each.body.read_length * body]}"[:LONGEST_WHOLE]
            )
            for each in (self.readings if self.fit.whole else ())
        ]
        return self._closely("whole", list(filter(None, texts)), np.flatnonzero(list(map(len, texts))))

    @cached_property
    def windows(self) -> Windows:
        view = self.body.view
        found = view.found["word"]
        weights = self.body.token_corrections.get("word", np.zeros(len(found.keys)))
        return worst_windows(view.words, weights.take(found.token_at))

    @cached_property
    def passage(self) -> Wording:
        """The paragraph of each body's worst window, unless its words alone show it to be harmless."""
        view = self.body.view
        wanted = ~is_long(view.words) | (self.windows.sums >= self.fit.least_window)
        texts = passages(view, self.windows, wanted)
        return self._excerpts("passage", texts, view.owners[wanted])

    @cached_property
    def pitch(self) -> Wording:
        """The paragraphs of a body's unfamiliar contacts."""
        mentions = self._pitched
        texts, owners = [each.pitch for each in mentions], [each.post for each in mentions]
        return self._excerpts("pitch", texts, owners)

    @cached_property
    def anchor(self) -> Wording:
        """The label and the address of each link that has a pitch."""
        mentions = [each for each in self._pitched if each.links]
        return self._closely("anchor", [each.anchor for each in mentions], [each.post for each in mentions])

    @cached_property
    def advert(self) -> Wording:
        """The start of each body with an unfamiliar contact.

        Its corrections are fitted on such bodies alone, and so learn what sets an advert apart from a
        citation. Fitted on all bodies, they gained much less.
        """
        owners = sorted({each.post for each in self._pitched})
        fields = [self.readings[post].body for post in owners]
        texts = [without_addresses(each.text[: min(each.read_length, LONGEST_ADVERT)]) for each in fields]
        return self._excerpts("advert", texts, owners)

    @cached_property
    def mentions(self) -> list[Mention]:
        """The unfamiliar contacts: those that no more ordinary posts have than spam posts do."""
        return [each for each in mentions_in(self.readings, self.likelihoods) if not each.is_familiar]

    @cached_property
    def lacks_contact(self) -> Array:
        """Whether each post has a body, and yet no unfamiliar contact."""
        lacking = self.has("body")
        lacking[[each.post for each in self.mentions]] = False
        return lacking

    def citing(self, honest: Array) -> Batch:
        """The same posts, with a pitch and an anchor for the familiar links of the honest ones too."""
        wider = Batch(self.readings, self.likelihoods, self.fit)
        wider.mentions = [
            each
            for each in mentions_in(wider.readings, self.likelihoods)
            if not each.is_familiar or (honest[each.post] and each.links and each.links[0].form != "image")
        ]
        return wider

    def has(self, part: str) -> Array:
        """Whether each post has a text in the view of this name."""
        wording: Wording = getattr(self, part)
        return np.bincount(wording.view.owners, minlength=self.size) > 0

    @cached_property
    def _pitched(self) -> list[Mention]:
        return pitched(self.mentions)

    def _closely(self, name: str, texts: list[str], owners: list[int] | Array, field: int = BODY) -> Wording:
        return self._wording(name, View(texts, owners, self.readings, FAMILIES, field=field))

    def _excerpts(self, name: str, texts: list[str], owners: list[int] | Array) -> Wording:
        view = View(texts, owners, self.readings, STYLE_FAMILIES, shrinkage=EXCERPT_SHRINKAGE)
        return self._wording(name, view)

    def _wording(self, name: str, view: View) -> Wording:
        return Wording(name, view, self.likelihoods, self.fit.tokens, self._sites)

    def _having(self, field: int) -> list[int]:
        return [post for post, reading in enumerate(self.readings) if reading.field(field).text]


def once[T](compute: Callable[[Batch], T]) -> Callable[[Batch], T]:
    """For work that a few features share."""

    @wraps(compute)
    def kept(batch: Batch) -> T:
        if compute not in batch.kept:
            batch.kept[compute] = compute(batch)
        result: T = batch.kept[compute]
        return result

    return kept
