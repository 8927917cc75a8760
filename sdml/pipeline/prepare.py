"""Building a model from the analyzed corpus, and activating it unless it is clearly worse."""

import time
from dataclasses import replace

import numpy as np
from msgspec.structs import replace as changed

from sdml.errors import SdmlError
from sdml.model.artifact import ModelRecord, Starter
from sdml.model.counts.likelihoods import Likelihoods
from sdml.model.counts.vocabulary import add_vocabularies, difference, teaches
from sdml.model.training.build import Built, Sizes, build
from sdml.model.training.fit import STEPS
from sdml.model.training.gate import FLOOD, Check, checked_among, why_forgetful, why_worse
from sdml.model.training.held_out import held_out_ratios, sample_ratios
from sdml.model.training.sample import Sample
from sdml.pipeline.analyze import analyze
from sdml.pipeline.sampling import read_sample, spread_for, strata
from sdml.post import Post
from sdml.progress import progress
from sdml.settings.model import ModelSettings
from sdml.store import current_memory
from sdml.store.corpus import analysis, labelled
from sdml.store.database import Storage
from sdml.store.models import prepared
from sdml.store.models.prepared import suits
from sdml.store.models.starter import load_starter, starter_version
from sdml.store.state.review.corrections import corrections
from sdml.store.state.review.labels import last_revision
from sdml.text.tokens import TOKENIZER


class Refused(SdmlError):
    """The new model is clearly worse."""


def prepare(storage: Storage, settings: ModelSettings, *, force: bool = False) -> ModelRecord | None:
    """The new model, or None if the newest one was built from the same posts and labels."""
    analyzed, _ = analyze(storage)
    with storage.state.read() as connection:
        revision = last_revision(connection)
    record = ModelRecord(
        created_at=time.time(),
        tokenizer=TOKENIZER,
        starter=starter_version() if settings.starter else None,
        own_weights=not settings.starter,
        prior_spam=settings.prior_spam,
        spam=analyzed.spam,
        ham=analyzed.ham,
        through=analyzed.through,
        revision=revision,
    )
    with storage.models.read() as connection:
        stored = prepared.records(connection)
    if not force and stored and stored[0].inputs == record.inputs:
        return None
    judged = corrections(storage, 0, revision, analyzed.through)
    posts = [post for _, some in strata(storage, analyzed.through, judged) for post in some]
    with storage.corpus.read() as connection:
        sizes = Sizes(analyzed.spam, analysis.ordinary_posts(connection))
    own = add_vocabularies([analyzed.vocabulary, difference(judged.learned, judged.unlearned)])
    starter = load_starter() if settings.starter else None
    sample = read_sample(posts)
    with progress("Fitting", STEPS, "steps") as advance:
        built = build(own, sizes, sample, starter, spread_for(sample), advance)
    checked = checked_among(sample.spam)
    check = Check([posts[index] for index in checked], built.held_out[checked])
    if not force and (objection := _objection(storage, settings.prior_spam, starter, built, posts, check)):
        raise Refused(
            f"The new model was not activated: {objection}.\n"
            "Look for wrong labels or too few ordinary posts in the corpus, or run 'sdml prepare --force'."
        )
    record = changed(record, held_out=Check(posts, built.held_out).figures(settings.prior_spam))
    parts = {"check": check, current_memory.PART: current_memory.recent_spam(storage, analyzed.through)}
    with storage.models.write() as connection:
        active = prepared.active_record(connection)
        if force or (active and not suits(active, settings)):
            prepared.release(connection)
        if starter and not (active and suits(active, settings)):
            prepared.save_starter_alone(connection, starter)  # something to roll back to
        prepared.save(connection, record, built.vocabulary, built.model, parts)
        return prepared.records(connection)[0]


def _objection(
    storage: Storage, prior: float, starter: Starter | None, built: Built, posts: list[Post], own_check: Check
) -> str | None:
    own = own_check.figures(prior)
    if own.false_alarms > max(FLOOD * own.ham, 10):
        return f"it would flood the queue. On held-out posts it {own}"
    if starter and (
        reason := why_forgetful(starter, Likelihoods(built.model.counts), built.model.fit, prior)
    ):
        return reason
    with storage.models.read() as connection:
        active = prepared.active_record(connection)
        comparable = active and prepared.is_usable(active) and bool(active.starter) == bool(starter)
        current = prepared.load_part(connection, active.id, "check", Check) if active and comparable else None
    if current and current.posts:
        current = current.without_corrected(_stored(storage, current.posts))
        new = Check(current.posts, _ratios_of(current.posts, storage, starter, built, posts))
    elif starter:
        sample = Sample.of(own_check.posts)
        unseen = np.flatnonzero(~np.isin(sample.fingerprints(), starter.fingerprints))
        new = Check([own_check.posts[index] for index in unseen], own_check.ratios[unseen])
        current = replace(
            new,
            ratios=sample_ratios(Likelihoods(starter.vocabulary.counts), starter.fit, sample.take(unseen)),
        )
    else:
        return None
    after, before = new.figures(prior), current.figures(prior)
    if reason := why_worse(after, before):
        return f"{reason}. On the same held-out posts it {after}, and the current model {before}"
    return None


def _ratios_of(
    wanted: list[Post], storage: Storage, starter: Starter | None, built: Built, posts: list[Post]
) -> np.ndarray:
    """The new model's held-out scores of the posts that the current one was checked on."""
    known = dict(zip((post.key for post in posts), built.held_out.tolist(), strict=True))
    others = [post for post in wanted if post.key not in known]
    stored = _stored(storage, others)
    # Those outside the sample are in no fitted weight, so taking them out of the counts makes them unseen.
    sample = Sample.of([stored.get(post.key, post) for post in others])
    sample = replace(
        sample,
        copies=np.array([post.key in stored and teaches(stored[post.key]) for post in others], int),
        shares=built.shares,
    )
    ratios = held_out_ratios(
        built.model.counts, built.model.fit, sample.counted_again(starter.fingerprints) if starter else sample
    )
    known.update(zip((post.key for post in others), ratios.tolist(), strict=True))
    return np.array([known[post.key] for post in wanted])


def _stored(storage: Storage, posts: list[Post]) -> dict[str, Post]:
    with storage.corpus.read() as connection:
        return labelled.find(connection, [post.key for post in posts])
