"""Scoring from Python."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Self

import msgspec

from sdml.errors import SdmlError
from sdml.model.score import Score
from sdml.model.scorer import Scorer
from sdml.pipeline.upgrade import current_model
from sdml.post import Post
from sdml.scoring.batches import in_batches
from sdml.settings.load import find_config, load_settings
from sdml.sources.files import read_post
from sdml.store.database import Storage


class Detector:
    """Scores posts as `sdml score` does, with the same settings, model, labels and lists.

    Make one and keep it: threads can share it, and each call takes up any new model, label or list entry.
    """

    def __init__(self, config: str | os.PathLike[str] | None = None) -> None:
        named = config or os.environ.get("SDML_CONFIG")
        settings = load_settings(find_config(Path(named) if named else None))
        self._storage = Storage(settings.database)
        self._model = current_model(self._storage, settings.model)

    def score(self, posts: Iterable[Mapping[str, object] | Post], *, explain: bool = True) -> list[Score]:
        """One score for each post, in order. Without `explain` it is quicker, and `clues` is empty.

        Raises `SdmlError`, naming the post, if one is not in the post format.
        """
        if isinstance(posts, str | bytes | Mapping | Post):
            raise TypeError('score() takes a list of posts, such as [{"title": "..."}]')
        return scores(self._model.get(), as_posts(posts), explain)

    def close(self) -> None:
        self._storage.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def scores(scorer: Scorer, posts: Iterable[Post], explain: bool) -> list[Score]:
    return [score for batch in in_batches(posts) for score in batch.scores(scorer, explain)]


def as_posts(values: Iterable[object]) -> Iterator[Post]:
    for number, value in enumerate(values, 1):
        try:
            yield read_post(msgspec.structs.asdict(value) if isinstance(value, Post) else value)
        except SdmlError as error:
            raise SdmlError(f"Cannot score post {number}: {error}") from None
