"""Building a model from the analyzed corpus, and activating it unless it is clearly worse."""

import time
from dataclasses import replace

import numpy as np
from msgspec.structs import replace as changed

from sdml.errors import SdmlError
from sdml.model.building import Built, Sizes, build
from sdml.model.counts import negated
from sdml.model.gate import FLOOD, Check, checked_among, why_worse
from sdml.model.likelihoods import Likelihoods
from sdml.model.model import ModelRecord, Starter
from sdml.model.sample import Sample
from sdml.model.training import STEPS, held_out_ratios, sample_ratios
from sdml.model.vocabulary import Vocabulary, add_vocabularies, teaches, vocabulary_of
from sdml.pipeline.analyze import analyze
from sdml.pipeline.parallel import in_parallel
from sdml.pipeline.sampling import read_sample, strata
from sdml.post import Post
from sdml.progress import progress
from sdml.settings.model import ModelSettings
from sdml.store import current_memory
from sdml.store.corpus import analysis, labelled
from sdml.store.database import Storage
from sdml.store.models import prepared
from sdml.store.models.starter import load_starter, starter_version
from sdml.store.state.corrections import corrections
from sdml.store.state.labels import last_revision
from sdml.text.tokens import TOKENIZER


def prepare(storage: Storage, settings: ModelSettings, *, force: bool = False) -> ModelRecord:
    analyzed, _ = analyze(storage)
    with storage.state.read() as connection:
        revision = last_revision(connection)
    verdicts = corrections(storage, 0, revision, analyzed.through)
    posts = [post for _, some in strata(storage, analyzed.through, verdicts) for post in some]
    with storage.corpus.read() as connection:
        ordinary = analysis.ordinary_posts(connection)
    added, gone = (vocabulary_of([*filter(teaches, some)]) for some in (verdicts.learned, verdicts.unlearned))
    own = add_vocabularies([analyzed.vocabulary, added, Vocabulary(negated(gone.counts))])
    starter = load_starter() if settings.starter else None
    sample = read_sample(posts)
    with progress("Fitting", STEPS, "steps") as advance:
        built = build(own, Sizes(analyzed.spam, ordinary), sample, starter, in_parallel, advance)
    checked = checked_among(sample.spam)
    check = Check([posts[index] for index in checked], built.held_out[checked])
    record = ModelRecord(
        created_at=time.time(),
        tokenizer=TOKENIZER,
        starter=starter_version() if starter else None,
        own_weights=built.own_weights,
        prior_spam=settings.prior_spam,
        spam=analyzed.spam,
        ham=analyzed.ham,
        through=analyzed.through,
        revision=revision,
        held_out=Check(posts, built.held_out).figures(settings.prior_spam),
    )
    if not force and (objection := _objection(storage, settings.prior_spam, starter, built, posts, check)):
        raise SdmlError(
            f"The new model was not activated: {objection}.\n"
            "Look for wrong labels or too few ordinary posts in the corpus, or run 'sdml prepare --force'."
        )
    parts = {"check": check, current_memory.PART: current_memory.recent_spam(storage, analyzed.through)}
    with storage.models.write() as connection:
        if starter and not prepared.active_record(connection):
            prepared.save_starter_alone(connection, starter)  # something to roll back to
        number = prepared.save(connection, record, built.vocabulary, built.fit, parts)
    return changed(record, id=number, active=True)


def _objection(
    storage: Storage, prior: float, starter: Starter | None, built: Built, posts: list[Post], own_check: Check
) -> str | None:
    own = own_check.figures(prior)
    if own.false_alarms > max(FLOOD * own.ham, 10):
        return f"it would flood the queue. On held-out posts it {own}"
    with storage.models.read() as connection:
        active = prepared.active_record(connection)
        comparable = active and bool(active.starter) == bool(starter)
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
        sample, copies=np.array([post.key in stored and teaches(stored[post.key]) for post in others], int)
    )
    ratios = held_out_ratios(
        built.vocabulary.counts, built.fit, sample.counted_again(starter.fingerprints) if starter else sample
    )
    known.update(zip((post.key for post in others), ratios.tolist(), strict=True))
    return np.array([known[post.key] for post in wanted])


def _stored(storage: Storage, posts: list[Post]) -> dict[str, Post]:
    with storage.corpus.read() as connection:
        return labelled.find(connection, [post.key for post in posts])
