"""Scoring posts: the prior, plus the evidence of the title, the body and the author."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from sdml.model.bayes import log_odds, posterior
from sdml.model.clues import field_clues
from sdml.model.evidence import Evidence
from sdml.model.likelihoods import Likelihoods
from sdml.model.model import Fit, Weights
from sdml.model.overrides import Overrides
from sdml.model.score import Clue, Score
from sdml.post import Post
from sdml.text.reading import BODY, TITLE, Reading, batches, read
from sdml.text.words import Array

# New users write less like the edited survivors that ham is learned from, so their words already count against them.
MOST_FOR_REPUTATION = 1.0


def weigh(weights: Weights, features: dict[str, Array]) -> Array:
    start = np.full(len(next(iter(features.values()))), weights.get("base", 0.0))
    return sum((weights.get(name, 0.0) * values for name, values in features.items()), start)


def halves(title: Array, body: Array) -> dict[str, Array]:
    """Evidence for and against spam, apart: an innocent title must not excuse a spam body."""
    return {
        "title for": np.maximum(title, 0),
        "title against": np.minimum(title, 0),
        "body for": np.maximum(body, 0),
        "body against": np.minimum(body, 0),
    }


@dataclass(frozen=True)
class Scorer:
    likelihoods: Likelihoods
    fit: Fit
    prior: float
    unsure_from: float
    overrides: Overrides = Overrides()

    def score(self, posts: Sequence[Post], explain: bool = False, preview: bool = False) -> list[Score]:
        return [score for batch in batches(posts) for score in self._score(batch, explain, preview)]

    def rare_contacts(self, post: Post) -> set[str]:
        """The post's domains, phone numbers, addresses and handles that ordinary posts do not use."""
        reading = read(post)
        return self.overrides.rare(self.likelihoods, [*reading.title.contacts, *reading.body.contacts])

    def _score(self, posts: list[Post], explain: bool, preview: bool) -> list[Score]:
        readings = [read(post) for post in posts]
        ratios, clues = self.text_ratios(readings, explain, preview)
        reputations = np.array([reading.reputation for reading in readings], float)
        of_author = np.minimum(self.likelihoods.of_measure("reputation", reputations), MOST_FOR_REPUTATION)
        odds = log_odds(self.prior, ratios + of_author)
        for index in np.flatnonzero(of_author) if explain else ():
            clues[index].append(Clue("reputation", str(readings[index].reputation), float(of_author[index])))
        for index, clue in self.overrides.clues(self.likelihoods, posts, readings, odds):
            odds[index] += clue.weight
            clues[index].append(clue)
        return [
            Score(
                p_spam,
                p_ham,
                each,
                "spam" if each > 0 else "unsure" if p_spam >= self.unsure_from else "ham",
                tuple(sorted(found, key=lambda clue: -clue.weight)) if explain else (),
            )
            for p_spam, p_ham, each, found in zip(
                posterior(odds).tolist(), posterior(-odds).tolist(), odds.tolist(), clues, strict=True
            )
        ]

    def text_ratios(
        self, readings: Sequence[Reading], explain: bool = False, preview: bool = False
    ) -> tuple[Array, list[list[Clue]]]:
        """Each post's log-likelihood ratio from its title and body and, if asked, the clues that add up to it."""
        ratios = np.zeros((2, len(readings)))
        seen = []
        for field in (TITLE, BODY):
            present = [index for index, reading in enumerate(readings) if reading.field(field).text]
            if not present or not self.fit.fields[field]:
                continue
            fields = [readings[index].field(field) for index in present]
            evidence = Evidence(self.likelihoods, field, fields, [readings[index].site for index in present])
            features = evidence.wording() | evidence.circumstances()
            for source in evidence.sources:
                weights = self.fit.tokens[source.name].get(source.found.keys).take(source.found.token)
                name = f"{source.view} tokens"
                features[name] = features.get(name, 0) + source.total(weights) * source.token_scale
            ratios[field, present] = weigh(self.fit.fields[field], features)
            seen.append((field, present, evidence, features))
        together = self.fit.preview if preview else self.fit.together
        both = (ratios != 0).all(0)
        total = np.where(both, weigh(together, halves(*ratios)), ratios.sum(0))
        clues: list[list[Clue]] = [[] for _ in readings]
        for field, present, evidence, features in seen if explain else ():
            name = "title" if field == TITLE else "body"
            scale = np.where(ratios[field] > 0, together[f"{name} for"], together[f"{name} against"])
            found = field_clues(evidence, features, self.fit, field, np.where(both, scale, 1)[present])
            for index, more in zip(present, found, strict=True):
                clues[index] += more
        for index in np.flatnonzero(both) if explain else ():
            clues[index].append(Clue("baseline", "", together["base"]))
        return total, [_merged(each) for each in clues] if explain else clues


def _merged(clues: Collection[Clue]) -> list[Clue]:
    weights: dict[tuple[str, str], float] = {}
    for clue in clues:
        weights[clue.kind, clue.text] = weights.get((clue.kind, clue.text), 0) + clue.weight
    return [Clue(*name, weight) for name, weight in weights.items() if weight]
