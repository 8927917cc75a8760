"""Training on the earlier part of the corpus and testing on the later part. Nothing is stored."""

import numpy as np

from sdml.errors import SdmlError
from sdml.model.counts.likelihoods import Likelihoods
from sdml.model.counts.vocabulary import Vocabulary
from sdml.model.evaluation.baselines import numeric_baselines, text_baselines
from sdml.model.evaluation.split import TEST_SHARE, is_test
from sdml.model.evaluation.summary import Evaluation, RocCurve, evaluate
from sdml.model.scorer import Scorer
from sdml.model.training.build import Sizes, build
from sdml.model.training.fit import STEPS
from sdml.pipeline.sampling import read_sample, spread_for, strata
from sdml.progress import progress
from sdml.settings.model import ModelSettings
from sdml.store.corpus import analysis
from sdml.store.database import Storage
from sdml.store.models.starter import load_starter
from sdml.store.state.review.corrections import corrections
from sdml.store.state.review.labels import last_revision


def evaluate_corpus(storage: Storage, settings: ModelSettings) -> tuple[Evaluation, list[RocCurve]]:
    with storage.corpus.read() as connection:
        _, through = analysis.extent(connection, 0)
    with storage.state.read() as connection:
        revision = last_revision(connection)
    drawn = strata(storage, through, corrections(storage, 0, revision, through), 1 / (1 - TEST_SHARE))
    posts = [post for _, some in drawn for post in some]
    sample = read_sample(posts)
    starter = load_starter() if settings.starter else None
    tested = is_test(posts, sample, [len(some) for _, some in drawn])
    if starter:
        tested &= ~np.isin(sample.fingerprints(), starter.fingerprints)
    train, test = sample.take(np.flatnonzero(~tested)), sample.take(np.flatnonzero(tested))
    if test.spam.all() or not test.spam.any():
        raise SdmlError(
            f"There is too little to test on: the latest fifth of the corpus has {test.spam.sum()} spam and "
            f"{(~test.spam).sum()} ham that are new to the model. Run 'sdml fetch' or 'sdml import'."
            + " Posts that the starter model was built from are not new; set starter = false to test on them."
            * bool(starter and posts)
        )
    ordinary = np.repeat([sort == "ordinary" for sort, _ in drawn], [len(some) for _, some in drawn])
    sizes = Sizes(int(train.spam.sum()), int((ordinary & ~tested).sum()))
    with progress("Fitting", STEPS, "steps") as advance:
        built = build(Vocabulary(train.counts()), sizes, train, starter, spread_for(train), advance)
    scorer = Scorer(
        Likelihoods(built.model.counts), built.model.fit, settings.prior_spam, settings.unsure_from
    )
    earlier, later = (
        [f"{each.title.text} {each.body.text}" for each in part.readings] for part in (train, test)
    )
    baselines = text_baselines(earlier, train.spam, later) | numeric_baselines(
        train.readings, train.spam, test.readings
    )
    return evaluate(scorer, [posts[index] for index in np.flatnonzero(tested)], baselines, train.spam)
