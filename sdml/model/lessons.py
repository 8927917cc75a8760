"""The rows that weights are fitted on: real posts, and rearrangements of them that spammers also make."""

import random
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from sdml.text.reading import Field, Reading

PREVIEW_CHARACTERS = 200
# With fewer spam bodies than this, spam titles stand in for the rest.
ENOUGH_SPAM_BODIES = 2000
PADDED_SHARE = 0.25


class Row(NamedTuple):
    field: Field
    site: str
    spam: bool
    weight: float
    origin: str  # "real", "padded", "from titles" or "cut"
    post: int = -1  # its index among the real posts


def title_rows(readings: Sequence[Reading], spam: Sequence[bool], posts: Sequence[int]) -> list[Row]:
    return [
        Row(readings[i].title, readings[i].site, spam[i], 1, "real", i)
        for i in posts
        if readings[i].title.text
    ]


def body_rows(
    readings: Sequence[Reading], spam: Sequence[bool], posts: Sequence[int], folds: int, chance: random.Random
) -> list[Row]:
    """One fold's bodies. Every text in them comes from that fold, so none has been seen by its tables."""
    real = [
        Row(readings[i].body, readings[i].site, spam[i], 1, "real", i) for i in posts if readings[i].body.text
    ]
    titles = title_rows(readings, spam, posts)
    stand_ins = []
    for label in (False, True):
        have = sum(row.spam == label for row in real)
        wanted = max(ENOUGH_SPAM_BODIES // folds - sum(row.spam for row in real), 0) * 2
        pool = [row for row in titles if row.spam == label]
        for _ in range(min(wanted if have or label else len(pool), len(pool))):
            start = chance.randrange(len(pool))
            run = [pool[start], *chance.choices(pool, k=chance.choice((0, 0, 1, 2, 4)))]
            stand_ins.append(
                Row(_joined([row.field for row in run], " "), run[0].site, label, 0.5, "from titles")
            )
    ordinary = [row for row in real if not row.spam]
    spammy = [row for row in real + stand_ins if row.spam]
    padded = []
    for row in chance.sample(spammy, min(len(spammy), 1000)) if ordinary else ():
        cover = chance.choice(ordinary)
        parts = chance.sample([row.field, cover.field], 2)
        weight = row.weight * PADDED_SHARE * max(len(spammy) / 1000, 1)
        padded.append(
            Row(
                _joined(parts, "\n"),
                cover.site,
                True,
                weight,
                "padded" if row.origin == "real" else row.origin,
            )
        )
    whole = [row for row in real + stand_ins if not row.spam], spammy
    cut = [
        row._replace(field=Field(row.field.text[:PREVIEW_CHARACTERS]), origin="cut")
        for rows in whole
        for row in chance.sample(rows, min(len(rows), 1500))
    ]
    return real + stand_ins + padded + cut


def _joined(fields: Sequence[Field], separator: str) -> Field:
    return Field(
        separator.join(field.text for field in fields),
        tuple(link for field in fields for link in field.links),
        tuple(sorted({contact for field in fields for contact in field.contacts})),
        sum(field.disguises for field in fields),
    )


def assign_folds(readings: Sequence[Reading], spam: Sequence[bool], folds: int) -> list[int]:
    """Blocks of time, for posts in time order: a campaign must look as new as it will live."""
    strata = defaultdict(list)
    for index, reading in enumerate(readings):
        site = "" if spam[index] else reading.site
        strata[spam[index], bool(reading.body.text), site].append(index)
    assigned = [0] * len(readings)
    for number, ((_, _, site), members) in enumerate(sorted(strata.items())):
        for rank, index in enumerate(members):
            assigned[index] = (rank * folds // len(members) + (number if site else 0)) % folds
    return assigned
