"""The rows that weights are fitted on: real texts, and rearrangements of them that will be met live."""

import random
from collections.abc import Sequence
from typing import Literal, NamedTuple

from sdml.model.sample import FOLDS, Sample
from sdml.text.markup import CODE_FOLLOWS
from sdml.text.reading import BODY, TITLE, Field, as_field

PREVIEW_CHARACTERS = 200
# With fewer spam bodies than this, runs of titles stand in for the rest.
ENOUGH_SPAM_BODIES = 2000
MOST_PADDED, MOST_CUT = 600, 800  # in a fold; cut ones of each class
# This share of posts is fitted without its site, as a post from an unknown site is scored.
SITELESS_SHARE = 0.15


class Row(NamedTuple):
    field: Field
    site: str
    spam: bool
    weight: float = 1
    origin: Literal["real", "made", "padded", "cut"] = "real"
    post: int = -1  # its index in the sample
    from_titles: bool = False

    def worth(self, share_for_titles: float) -> float:
        return self.weight * (share_for_titles if self.from_titles else 1)


def lessons(sample: Sample, folds: Sequence[Sequence[int]]) -> tuple[list[list[Row]], list[list[Row]]]:
    """Each fold's title rows and body rows. A row is made of its own fold's texts alone."""
    chance = random.Random(0)
    known = [
        each.site for each, spam in zip(sample.readings, sample.spam, strict=True) if each.site and not spam
    ]
    # Posts without a site are dealt one, or else only ham would ever be on topic.
    sites = [
        "" if not known or chance.random() < SITELESS_SHARE else each.site or chance.choice(known)
        for each in sample.readings
    ]
    titles, bodies = (
        [
            [
                Row(text, sites[post], bool(sample.spam[post]), post=post)
                for post in fold
                if (text := sample.readings[post].field(field)).text
            ]
            for fold in folds
        ]
        for field in (TITLE, BODY)
    )
    return titles, [_rearranged(*rows, chance) for rows in zip(titles, bodies, strict=True)]


def _rearranged(titles: list[Row], bodies: list[Row], chance: random.Random) -> list[Row]:
    covers = [row for row in bodies if not row.spam]
    lacking = max(ENOUGH_SPAM_BODIES // FOLDS - (len(bodies) - len(covers)), 0)
    rows = list(bodies)
    for spam in (False, True):
        pool = [row for row in titles if row.spam == spam]
        for first in chance.sample(pool, min(2 * lacking, len(pool))):
            run = [first, *chance.choices(pool, k=chance.choice((0, 0, 1, 2, 4)))]
            rows.append(
                Row(
                    join_fields([row.field for row in run], " "),
                    first.site,
                    spam,
                    0.5,
                    "made",
                    from_titles=True,
                )
            )
    # Many spam titles are bare addresses and no ham title is, yet an address's form says nothing.
    targets = [(link.target, row.site) for row in covers for link in row.field.links]
    for target, site in chance.sample(targets, min(lacking, len(targets))):
        rows.append(Row(as_field(target), site, False, origin="made"))
    ham, spam_rows = ([row for row in rows if row.spam == spam] for spam in (False, True))
    for row in chance.sample(spam_rows, min(len(spam_rows), MOST_PADDED)) if covers else ():
        cover = chance.choice(covers)
        text = join_fields(chance.sample([row.field, cover.field], 2), "\n")
        rows.append(Row(text, cover.site, True, row.weight, "padded", from_titles=row.from_titles))
    for pool in (ham, spam_rows):
        for row in chance.sample(pool, min(len(pool), MOST_CUT)):
            rows.append(
                row._replace(field=Field(row.field.text[:PREVIEW_CHARACTERS]), weight=0, origin="cut")
            )
    return rows


def join_fields(fields: Sequence[Field], separator: str) -> Field:
    prose, _, code = zip(*(field.text.partition(CODE_FOLLOWS) for field in fields), strict=True)
    return Field(
        f"{separator.join(prose)}{CODE_FOLLOWS}{separator.join(code)}".strip(),
        tuple(link for field in fields for link in field.links),
        tuple(sorted({contact for field in fields for contact in field.contacts})),
        sum(field.disguises for field in fields),
    )
