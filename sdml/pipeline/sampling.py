"""Drawing the sample of the corpus that weights are fitted on."""

from collections.abc import Iterator

from sqlalchemy import Connection

from sdml.model.sample import MOST, Sample, Sort, choose
from sdml.model.vocabulary import teaches
from sdml.pipeline.parallel import in_parallel
from sdml.post import Post
from sdml.store import analysis
from sdml.text.reading import Reading, batches, read


def strata(connection: Connection, through: int, scale: float = 1) -> Iterator[tuple[Sort, list[Post]]]:
    """The sampled posts of each sort, with and without bodies, each list in time order."""
    for sort in MOST:
        for with_body in (False, True):
            rows = choose(
                analysis.in_time_order(connection, sort, through, with_body=with_body),
                sort,
                with_body=with_body,
                scale=scale,
            )
            yield sort, list(filter(teaches, analysis.posts_at(connection, rows)))


def read_sample(posts: list[Post]) -> Sample:
    return Sample.of(posts, [reading for batch in in_parallel(_read, batches(posts)) for reading in batch])


def _read(posts: list[Post]) -> list[Reading]:
    return [read(post) for post in posts]
