"""Stand-ins for the starter model's own training posts, which cannot ship with it.

They let `prepare` check what becomes of each kind of spam that the starter knows, once it has learned a
user's corpus.
"""

import html
import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise

from sdml.model.artifact import Fit, Probe
from sdml.model.counts.likelihoods import Likelihoods
from sdml.model.training.held_out import sample_ratios
from sdml.model.training.sample import Sample
from sdml.post import Post
from sdml.text.reading import BODY, TITLE, Reading
from sdml.text.words import Array

ORDINARY = "ordinary"
PROBES_A_KIND, ORDINARY_PROBES = 600, 2000
MOST_PAIRS = 60
# A pair that fewer posts have could quote one of them.
FEWEST_POSTS = 3


def make_probes(
    sample: Sample, kinds: Sequence[str], ratios: Array, likelihoods: Likelihoods, fit: Fit
) -> list[Probe]:
    """`kinds` names each post's kind, or is empty for one that needs no probe. `ratios` are held out."""
    chance, members = random.Random(0), defaultdict(list)
    for index, kind in enumerate(kinds):
        members[kind].append(index)
    members.pop("", None)
    pairs = [[_pairs(reading, field) for reading in sample.readings] for field in (TITLE, BODY)]
    posts_with = Counter(pair for field in pairs for some in field for pair in set(some))
    models: list[int] = []
    posts: list[Post] = []
    for kind, indices in members.items():
        pools = [
            [pair for index in indices for pair in field[index] if posts_with[pair] >= FEWEST_POSTS]
            for field in pairs
        ]
        for index in chance.choices(indices, k=ORDINARY_PROBES if kind == ORDINARY else PROBES_A_KIND):
            title, body = (
                " ".join(chance.choices(pool, k=(len(field[index]) + 1) // 2)) if pool else ""
                for pool, field in zip(pools, pairs, strict=True)
            )
            link = f" https://site{len(posts)}.example/" * bool(
                body and sample.readings[index].body.contacts and kind != ORDINARY
            )
            models.append(index)
            posts.append(Post(title=title or None, body=html.escape(body + link) or None))
    offsets = ratios[models] - sample_ratios(likelihoods, fit, Sample.of(posts))
    return [
        Probe(kinds[index], post, ratios.item(index), offset)
        for index, post, offset in zip(models, posts, offsets.tolist(), strict=True)
    ]


def _pairs(reading: Reading, field: int) -> list[str]:
    text = reading.field(field)
    words = text.text[: text.read_length].split()[: 2 * MOST_PAIRS]
    return [
        f"{first} {second}" for first, second in pairwise(words) if (first + second).rstrip(".,!?").isalpha()
    ]
