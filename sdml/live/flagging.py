"""The daemon's scoring, in turns and proof against a bad post, and its log of flags."""

import threading
import time
from collections.abc import Mapping, Sequence

import structlog

from sdml.live.monitor.health import Health
from sdml.live.schedule.backlog import Backlog
from sdml.model.edits import Edit
from sdml.model.score import Score, reasons
from sdml.model.scorer import Scorer
from sdml.post import Post
from sdml.store import flags
from sdml.store.current import CurrentModel
from sdml.store.state.posts.scanned import Stage

log = structlog.get_logger()
# A call to the scorer has a fixed cost, so for a few previews one pass with clues beats two.
EXPLAINED_OUTRIGHT = 3
# Two threads that score at once trade the GIL at every NumPy call, and both take longer than in turns.
# Turns are short, so that a preview never waits behind a whole page of full posts.
_SCORING = threading.Lock()
MOST_AT_ONCE = 32


def score(
    model: CurrentModel,
    posts: Sequence[Post],
    stage: Stage,
    health: Health,
    threads: Sequence[Post] = (),
    edits: Mapping[str, Edit] = frozendict(),
) -> list[tuple[Post, Score]]:
    """Score posts, with clues for those that someone will review. One that breaks the scorer is set aside."""
    scored: list[tuple[Post, Score]] = []
    for start in range(0, len(posts), MOST_AT_ONCE):
        part = posts[start : start + MOST_AT_ONCE]
        scorer, wanted = model.get(), {post.question_id for post in part}
        context = [post for post in threads if post.question_id in wanted]
        try:
            scored += zip(part, _scores(scorer, part, stage, context, edits), strict=True)
        except Exception:
            try_model(model)  # if this fails too, the fault is not the posts', and they must not be lost
            if len(part) > 1 or context:
                # Alone, since the post that broke it may be among the others' threads.
                scored += (each for post in part for each in score(model, [post], stage, health, (), edits))
            else:
                health.count("set_aside")
                log.exception("post set aside", link=part[0].link)
    return scored


def try_model(model: CurrentModel) -> None:
    """Score a trial post. Its contacts make the first real flag pay for loading nothing."""
    trial = Post(title="Does it score?", body="<p>Ask at https://trial.example or +1 800 555 0100.</p>")
    _scores(model.get(), [trial], "preview", (), {})


def _scores(
    scorer: Scorer, posts: Sequence[Post], stage: Stage, threads: Sequence[Post], edits: Mapping[str, Edit]
) -> list[Score]:
    def in_turn(some: Sequence[Post], *, explain: bool) -> list[Score]:
        with _SCORING:
            return flags.score(scorer, some, stage, threads, edits, explain=explain)

    if stage == "preview" and len(posts) <= EXPLAINED_OUTRIGHT:
        return in_turn(posts, explain=True)
    scores = in_turn(posts, explain=False)
    doubted = [post for post, each in zip(posts, scores, strict=True) if each.verdict != "ham"]
    time.sleep(0.001 if doubted else 0)  # locks are not fair: let a waiting preview take its turn
    explained = iter(in_turn(doubted, explain=True))
    return [each if each.verdict == "ham" else next(explained) for each in scores]


def report(outcomes: Sequence[flags.FlagOutcome], backlog: Backlog, health: Health) -> None:
    """Log and count what became of flags, once it is stored."""
    for (post, result, stage, *_), event in outcomes:
        details = {"site": post.site, "link": post.link, "p_spam": round(result.p_spam, 4), "stage": stage}
        if event == "flag":
            details["clues"] = reasons(result.clues)
            health.count("flags")
            with backlog.traffic() as traffic:
                traffic.note_flag(str(post.site))
        if event:
            log.info(event, **details)
