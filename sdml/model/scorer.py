"""Scoring posts: the prior, plus the model's evidence, plus what the labels and the lists say."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter

from sdml.model.artifact import Fit
from sdml.model.batch import Batch
from sdml.model.bayes import log_odds, posterior
from sdml.model.counts.likelihoods import Likelihoods
from sdml.model.score import Adviser, Score
from sdml.model.weighing import explained, ratios_of
from sdml.post import Post
from sdml.text.reading import Reading, batches, read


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
        """`threads` holds any earlier posts of these posts' threads."""
        scores: list[Score] = []
        for some in batches(posts):
            earlier = [*threads, *posts[: len(scores)]]
            readings = [read(post) for post in some]
            batch = Batch(readings, self.likelihoods, self.fit, previews=preview, threads=earlier)
            scores += self._score(readings, batch, explain)
        return scores

    def _score(self, readings: Sequence[Reading], batch: Batch, explain: bool) -> list[Score]:
        """The advisers get the readings unmended, as their own entries were read."""
        ratios, clues = explained(batch) if explain else (ratios_of(batch), [[] for _ in readings])
        odds = log_odds(self.prior, ratios)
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
                tuple(sorted(found, key=attrgetter("weight"), reverse=True)) if explain else (),
            )
            for p_spam, p_ham, each, found in zip(
                posterior(odds).tolist(), posterior(-odds).tolist(), odds.tolist(), clues, strict=True
            )
        ]
