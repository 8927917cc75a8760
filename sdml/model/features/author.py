"""The author's reputation, as the likelihood ratio of its bin."""

import numpy as np

from sdml.model.batch import Batch
from sdml.model.bayes import m_estimate
from sdml.model.combine import OUTRIGHT
from sdml.model.counts.counts import REPUTATION_EDGES, reputation_bins
from sdml.model.features.feature import Evidence, Owned, feature
from sdml.text.words import Array

# Each bin's share of ham and of spam, until a corpus of well over so many posts says otherwise. 97.5% of
# 18,000 confirmed spam posts came from reputation 1; the other shares are estimates.
SHARES = np.array([[0.30, 0.12, 0.12, 0.10, 0.22, 0.14], [0.975, 0.013, 0.006, 0.004, 0.0017, 0.0003]]).T
SMOOTHING = 200
# Ham is learned from edited survivors, so a new user's rougher words already count against them.
MOST_FOR_REPUTATION = 1.0


@feature("reputation", group=OUTRIGHT, start=1)
def reputation(batch: Batch) -> Evidence:
    counts = batch.likelihoods.named(
        "total", [f"reputation:{each}" for each in range(len(REPUTATION_EDGES) + 1)]
    )[:, :2]
    ham, spam = m_estimate(counts, counts.sum(0), SMOOTHING, SHARES).T
    known = np.array([reading.reputation for reading in batch.readings], float)
    ratios = np.where(
        np.isnan(known), 0, np.minimum(np.log(spam / ham), MOST_FOR_REPUTATION)[reputation_bins(known)]
    )

    def named(weighed: Array) -> Owned:
        for post in np.flatnonzero(weighed).tolist():
            yield post, (f"reputation {batch.readings[post].reputation:,}", ""), weighed.item(post)

    return Evidence(ratios, itemise=lambda weights: [(named, ratios * weights)])


FEATURES = (reputation,)
