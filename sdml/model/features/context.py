"""How a text fits what is around it: its question, its thread and the rest of its body.

Missing context is no evidence.
"""

from collections import defaultdict
from itertools import chain, pairwise

import numpy as np

from sdml.model.batch import Batch, once
from sdml.model.counts.tables import PLACE_BITS, Table
from sdml.model.features.feature import Evidence, feature
from sdml.model.views.wording import Wording
from sdml.post import Post
from sdml.text.reading import read
from sdml.text.words import Array, Words

# A word says what a text is about by how far its share of ham's words is below this.
COMMON = 3e-4
MOST_EARLIER = 30
# A copy has this share of its word pairs, and at least so many, from one earlier post.
COPIED_SHARE, FEWEST_COPIED = 0.6, 12
PIECE = 20  # characters


def _rarity(wording: Wording) -> Array:
    rarity: Array = np.log(COMMON / (wording.in_ham + 1e-6)).clip(0)
    return rarity


@once
def _relevance(batch: Batch) -> Array:
    """For an answer with a question: 1 if it shares a telling word with the title, and -1 if not."""
    posts = [reading.post for reading in batch.readings]
    answers = [index for index, post in enumerate(posts) if post.kind == "answer" and post.title]
    titles = Words([(posts[index].title or "")[:300] for index in answers])
    view = batch.body.view
    found = view.found["word"]
    is_answer = np.bincount(np.array(answers, int), minlength=batch.size) > 0
    # Each telling word of the bodies by its number from 1, and then each as one number with its post.
    tokens = len(found.keys) + 1
    numbers = Table(found.keys, np.arange(1, tokens) * (_rarity(batch.body) > 0.5)).get(
        titles.keys >> PLACE_BITS
    )
    asked = np.array(answers, int).take(titles.text) * tokens + numbers
    entries = np.flatnonzero((np.bincount(numbers, minlength=tokens)[1:] > 0).take(found.token))
    owners = view.owners.take(found.text.take(entries))
    shared = np.isin(owners * tokens + found.token.take(entries) + 1, asked)
    relevance: Array = (is_answer & batch.has("body")) * np.where(
        np.bincount(owners[shared], minlength=batch.size), 1, -1
    )
    return relevance


@feature("nothing in common with its question's title", group="context", start=0.3)
def unrelated(batch: Batch) -> Evidence:
    return Evidence((_relevance(batch) < 0).astype(float))


@feature("on its question's subject", group="context", start=-0.3)
def related(batch: Batch) -> Evidence:
    return Evidence((_relevance(batch) > 0).astype(float))


@feature("one subject throughout", group="context", start=-0.3)
def cohesion(batch: Batch) -> Evidence:
    """Roughly ten times the cosine between the rare words of a body's worst window and those of its rest.

    An honest post's most spam-like words share their subject with the rest. Padding does not.
    """
    view, inside, rarity = batch.body.view, batch.windows.inside, _rarity(batch.body)
    found = view.found["word"]
    echoed = found.repeat & (inside != inside.take(found.previous))
    whole, own, shared = (
        np.bincount(view.words.text.take(places), rarity.take(found.token_at.take(places)), view.words.count)
        for places in map(np.flatnonzero, (~found.repeat, inside, echoed))
    )
    return Evidence(
        view.by_post(10 * shared / np.sqrt((own + 5) * (np.maximum(whole - own, 0) + shared + 5)))
    )


@feature("text copied from its thread, with a new contact", group="context", start=3)
def copied(batch: Batch) -> Evidence:
    """A post's context is the posts of its thread that come before it, in `threads` or in the batch."""
    pushed = defaultdict(set)
    for each in batch.mentions:
        if (post := batch.readings[each.post].post).kind == "answer" and post.site and post.question_id:
            pushed[each.post].add(f"{each.kind}:{each.value}")
    wanted = {batch.readings[index].post.question_id for index in pushed}
    earlier: dict[object, list[Post]] = defaultdict(list)
    found = {}
    posts = chain(batch.threads, (each.post for each in batch.readings)) if wanted else ()
    for index, post in enumerate(posts, -len(batch.threads)):
        if (thread := post.question_id or post.id) not in wanted:
            continue
        others = earlier[post.site, thread]
        if others and index in pushed:
            older = [
                each for each in others[-MOST_EARLIER:] if not (each.id and post.id and each.id >= post.id)
            ]
            if original := _original(batch.readings[index].body.text, pushed[index], older):
                found[index] = original.link or ""
        others.append(post)
    return Evidence.found(batch.size, found)


def _original(text: str, contacts: set[str], older: list[Post]) -> Post | None:
    # A copy shares some of these few pieces letter for letter, and looking for them is nearly free.
    pieces = [
        text[start : start + PIECE] for start in range(0, len(text) - PIECE, max(len(text) // 8, PIECE))
    ]
    for post in older:
        if (
            sum(piece in (post.body or "") for piece in pieces) >= 2
            and contacts - (source := read(post)).contacts
        ):
            own, theirs = (set(pairwise(each.lower().split())) for each in (text, source.body.text))
            if len(own & theirs) >= max(COPIED_SHARE * len(own), FEWEST_COPIED):
                return post
    return None


FEATURES = (unrelated, related, cohesion, copied)
