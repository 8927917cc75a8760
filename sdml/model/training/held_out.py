"""Scoring a sample with weights that were fitted elsewhere."""

from collections.abc import Iterator

import numpy as np

from sdml.model.artifact import Fit
from sdml.model.batch import Batch
from sdml.model.counts.counts import Counts, negated, scaled
from sdml.model.counts.likelihoods import Likelihoods
from sdml.model.training.sample import POSTS_AT_ONCE, Sample
from sdml.model.weighing import ratios_of
from sdml.text.words import Array


def sample_batches(likelihoods: Likelihoods, fit: Fit, sample: Sample) -> Iterator[Batch]:
    for start in range(0, max(len(sample.readings), 1), POSTS_AT_ONCE):
        yield Batch(sample.readings[start : start + POSTS_AT_ONCE], likelihoods, fit)


def sample_ratios(likelihoods: Likelihoods, fit: Fit, sample: Sample) -> Array:
    return np.concatenate([ratios_of(batch) for batch in sample_batches(likelihoods, fit, sample)])


def without(counts: Counts, sample: Sample) -> Likelihoods:
    return Likelihoods(counts, scaled(negated(sample.counts()), np.array(sample.shares)))


def held_out_ratios(counts: Counts, fit: Fit, sample: Sample) -> Array:
    """Each post's ratio with its fold taken out of the counts."""
    ratios = np.zeros(len(sample.spam))
    for fold in sample.folds():
        part = sample.take(fold)
        ratios[fold] = sample_ratios(without(counts, part), fit, part)
    return ratios
