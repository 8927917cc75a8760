"""Counting the tokens of whatever has changed in the corpus."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from sdml.errors import SdmlError
from sdml.model.counts.counts import negated
from sdml.model.counts.vocabulary import Vocabulary, add_vocabularies, teaches, vocabulary_of
from sdml.pipeline.parallel import in_parallel
from sdml.progress import progress
from sdml.store.corpus import analysis
from sdml.store.corpus.analysis import Analysis
from sdml.store.corpus.labelled import decode_post
from sdml.store.database import Storage

# The most tokens kept in each table. These bound memory, whatever the corpus's size.
LIMITS = {
    "word": 800_000,
    "pair": 2_000_000,
    "site word": 1_500_000,
    "contact": 600_000,
}
PARTS_BETWEEN_MERGES = 5


@contextmanager
def training_lock(storage: Storage, *, wait: bool = False) -> Iterator[None]:
    """Two runs at once would count the same posts twice."""
    storage.corpus.path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(f"{storage.corpus.path}.training.lock", timeout=-1 if wait else 0):
            yield
    except Timeout:
        raise SdmlError("Another 'analyze', 'prepare' or 'refresh' is running on this database.") from None


def analyze(storage: Storage) -> tuple[Analysis, int]:
    """Bring the counts up to date. Returns them, and how many posts had to be read."""
    with storage.corpus.read() as connection:
        result = analysis.load(connection)
        new, last = analysis.extent(connection, result.through)
        retired = analysis.retired(connection)
        if not new and not retired:
            return result, 0
        work = new + sum(row <= result.through for row in retired)
        parts = [result.vocabulary]
        changes = (
            (-1, analysis.retired_rows(connection, result.through)),
            (1, analysis.rows_after(connection, result.through)),
        )
        with progress("Analyzing", work) as advance:
            for sign, rows in changes:
                for part, labels, size in in_parallel(_count, rows):
                    parts.append(part if sign > 0 else Vocabulary(negated(part.counts)))
                    result.spam += sign * labels["spam"]
                    result.ham += sign * labels["ham"]
                    if len(parts) > PARTS_BETWEEN_MERGES:
                        result.vocabulary = add_vocabularies(parts).pruned(LIMITS)
                        parts = [result.vocabulary]
                    advance(size)
    result.through, result.vocabulary = last, add_vocabularies(parts).pruned(LIMITS)
    with storage.corpus.write() as connection:
        analysis.save(connection, result, retired)
    return result, work


def _count(rows: list[bytes]) -> tuple[Vocabulary, Counter[str | None], int]:
    posts = [post for post in map(decode_post, rows) if teaches(post)]
    return vocabulary_of(posts), Counter(post.label for post in posts), len(rows)
