"""Scoring a stream of posts: in parallel while they pour in, and at once when they pause."""

import select
import time
from collections.abc import Callable, Iterable
from functools import partial
from typing import IO

import msgspec

from sdml.model.scorer import Scorer
from sdml.pipeline.parallel import Pool
from sdml.post import Post
from sdml.scoring.batches import Batcher, PostBatch
from sdml.scoring.results import as_record, as_text
from sdml.store.current import CurrentModel

# Each post earns its sender this much waiting, up to a limit. So a lone line is answered at once, while a
# program that sends over 2,000 posts a second can stumble without its batch being cut short.
PATIENCE_PER_POST = 0.0005
MOST_PATIENCE = 0.1

_decode_batch = msgspec.msgpack.Decoder(PostBatch).decode
_encode_lines = msgspec.json.Encoder().encode_lines


class ScoreStream:
    """Writes a result for each post that is added, in order."""

    def __init__(
        self, model: CurrentModel, write: Callable[[bytes], object], *, as_json: bool, explain: bool
    ) -> None:
        self._model, self._write, self._style = model, write, (as_json, explain)
        self._batcher = Batcher()
        self._pool: Pool[bytes, bytes] | None = None
        self._patience = 0.0

    def add(self, post: Post) -> None:
        self._patience += PATIENCE_PER_POST
        if batch := self._batcher.add(post):
            self._give(batch)

    def flush(self) -> None:
        """Write every result that is still due."""
        if batch := self._batcher.cut():
            self._give(batch)
        if self._pool:
            self._write_all(self._pool.drain())
        self.close()

    def flush_if_idle(self, pipe: IO[str]) -> None:
        """Call it before each read of the pipe, so that no result waits for the next line."""
        self._patience, started = min(self._patience, MOST_PATIENCE), time.monotonic()
        if _readable(pipe, max(self._patience, 0)):
            self._patience -= time.monotonic() - started
        else:
            self._patience = 0
            self.flush()

    def close(self) -> None:
        if self._pool:
            self._pool.close()
            self._pool = None

    def _give(self, batch: PostBatch) -> None:
        # Made anew after each pause, so that a pipe that stays open takes up new models, labels and lists.
        self._pool = self._pool or Pool(partial(_render, self._model.get(), *self._style))
        # MessagePack crosses to a worker several times faster than pickled posts do.
        self._write_all(self._pool.give(msgspec.msgpack.encode(batch)))

    def _write_all(self, outputs: Iterable[bytes]) -> None:
        for output in outputs:
            self._write(output)


def _readable(pipe: IO[str], within: float) -> bool:
    try:
        return bool(select.select([pipe], [], [], within)[0])
    except OSError:  # Windows can wait only on sockets, so there every read counts as a pause
        return False


def _render(scorer: Scorer, as_json: bool, explain: bool, packed: bytes) -> bytes:
    batch = _decode_batch(packed)
    scored = zip(batch.posts, batch.scores(scorer, explain or not as_json), strict=True)
    if as_json:
        return _encode_lines([as_record(post, score, explain) for post, score in scored])
    return "".join(as_text(post, score, explain) for post, score in scored).encode()
