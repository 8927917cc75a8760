"""Scoring posts, and raising or withdrawing their flags. Previews and full posts both come through here."""

from collections.abc import Mapping, Sequence

import structlog

from sdml.errors import SdmlError
from sdml.live.backlog import Backlog
from sdml.live.health import Health
from sdml.model.score import Score
from sdml.post import Post
from sdml.store.current import CurrentModel
from sdml.store.scanned import Known, Scan, Stage

log = structlog.get_logger()
CLUES_LOGGED = 4


def score(
    model: CurrentModel, posts: Sequence[Post], stage: Stage, health: Health
) -> list[tuple[Post, Score]]:
    """Score posts, with clues for those that someone will review. One that breaks the scorer is set aside."""
    if not posts:
        return []
    scorer, preview = model.get(), stage == "preview"
    try:
        scores = scorer.score(posts, preview=preview)
        doubted = [post for post, each in zip(posts, scores, strict=True) if each.verdict != "ham"]
        explained = iter(scorer.score(doubted, explain=True, preview=preview) if doubted else ())
    except SdmlError:
        raise
    except Exception:
        if len(posts) > 1:
            return [scored for post in posts for scored in score(model, [post], stage, health)]
        health.count("set_aside")
        log.exception("post set aside", link=posts[0].link)
        return []
    return [
        (post, each if each.verdict == "ham" else next(explained))
        for post, each in zip(posts, scores, strict=True)
    ]


def flagged_at(known: Known | None, verdict: str, stage: Stage, now: float) -> float | None:
    """When a post with new text counts as flagged. A full post confirms its preview's flag."""
    confirms = known is not None and known.verdict == "spam" and known.stage != stage
    if verdict == "spam" and not confirms:
        return now
    return known.flagged_at if known else None


def announce(
    scans: Sequence[Scan], before: Mapping[str, Known], now: float, backlog: Backlog, health: Health
) -> None:
    """Log and count what became of flags, once it is stored. `before` is by the posts' keys."""
    for post, result, stage, _, raised_at in scans:
        if raised_at == now:
            event = "flag"
            health.count("flags")
            with backlog.traffic() as traffic:
                traffic.note_flag(str(post.site))
        elif post.key in before and before[post.key].verdict == "spam":
            event = "confirmed" if result.verdict == "spam" else "withdrawn"
        else:
            continue
        details = {"site": post.site, "link": post.link, "p_spam": round(result.p_spam, 4), "stage": stage}
        if event == "flag":
            top = [clue for clue in result.clues[:CLUES_LOGGED] if clue.weight > 0]
            details["clues"] = ", ".join(str(clue)[:60] for clue in top)
        log.info(event, **details)
