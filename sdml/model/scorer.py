"""Scoring posts: the prior, plus the evidence of the title, the body and the author."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sdml.model.bayes import log_odds, posterior
from sdml.model.likelihoods import Likelihoods
from sdml.model.model import Fit
from sdml.model.score import Adviser, Clue, Score
from sdml.model.weighing import text_ratios
from sdml.post import Post
from sdml.text.reading import batches, read

# Ham is learned from edited survivors, so a new user's rougher words already count against them.
MOST_FOR_REPUTATION = 1.0


@dataclass(frozen=True)
class Scorer:
    likelihoods: Likelihoods
    fit: Fit
    prior: float
    unsure_from: float
    advisers: tuple[Adviser, ...] = ()

    def score(
        self,
        posts: Sequence[Post],
        explain: bool = False,
        preview: bool = False,
        threads: Sequence[Post] = (),
    ) -> list[Score]:
        """`threads` holds any other posts of these posts' threads."""
        return [score for batch in batches(posts) for score in self._score(batch, explain, preview)]

    def _score(self, posts: list[Post], explain: bool, preview: bool) -> list[Score]:
        readings = [read(post) for post in posts]
        ratios, clues = text_ratios(self.likelihoods, self.fit, readings, explain=explain, preview=preview)
        reputations = np.array([reading.reputation for reading in readings], float)
        of_author = np.minimum(self.likelihoods.of_measure("reputation", reputations), MOST_FOR_REPUTATION)
        odds = log_odds(self.prior, ratios + of_author)
        for index in np.flatnonzero(of_author).tolist() if explain else ():
            clues[index].append(Clue(f"reputation {readings[index].reputation:,}", "", of_author.item(index)))
        for adviser in self.advisers:
            for index, clue in list(adviser.clues(readings, odds)):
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
