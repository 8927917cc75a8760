"""Drawing the sample of the corpus that weights are fitted on."""

from itertools import product

from sdml.model.counts.vocabulary import teaches
from sdml.model.training.sample import MOST, POSTS_AT_ONCE, Sample, Sort, choose
from sdml.model.training.token_weights import Spread
from sdml.pipeline.parallel import in_parallel
from sdml.post import Post
from sdml.store.corpus import analysis
from sdml.store.database import Storage
from sdml.store.state.review.corrections import Corrections
from sdml.text.reading import Reading, batches, read


def strata(
    storage: Storage, through: int, judged: Corrections, scale: float = 1
) -> list[tuple[Sort, list[Post]]]:
    """The sampled posts of each sort, with and without bodies, each list in time order.

    Judged posts are few and all suspicious, so they add to the counts but stay out of the fit.
    """
    overruled, drawn = {post.key for post in judged.unlearned}, []
    with storage.corpus.read() as connection:
        for sort, with_body in product(MOST, (False, True)):
            rows = analysis.in_time_order(connection, sort, through, with_body=with_body)
            posts = analysis.posts_at(connection, choose(rows, sort, with_body=with_body, scale=scale))
            drawn.append((sort, [post for post in posts if teaches(post) and post.key not in overruled]))
    return drawn


def read_sample(posts: list[Post]) -> Sample:
    return Sample.of(posts, [reading for batch in in_parallel(_read, batches(posts)) for reading in batch])


def spread_for(sample: Sample) -> Spread:
    """A small fit is done before worker processes would have started."""
    return in_parallel if len(sample.readings) > POSTS_AT_ONCE else map


def _read(posts: list[Post]) -> list[Reading]:
    return [read(post) for post in posts]
