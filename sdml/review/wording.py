"""Facts in plain words, the same on the page, in a terminal and in an alert. Pure."""

from datetime import UTC, datetime

from sdml.clock import duration as duration
from sdml.post import Post
from sdml.store.state.posts.search import MOST_COUNTED, ScannedPost
from sdml.store.state.review.decisions import LABEL_WORDS as LABEL_WORDS
from sdml.store.state.review.decisions import Undone, describe
from sdml.text.markup import read_body


def percent(probability: float) -> str:
    """A probability that never claims certainty.

    >>> percent(0.5), percent(0.9951), percent(1.0), percent(0.0)
    ('50%', '99.5%', '>99.9%', '<1%')
    """
    if probability > 0.999:
        return ">99.9%"
    return "<1%" if probability < 0.01 else f"{probability:.{int(probability >= 0.99)}%}"


def iso_time(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def waiting_total(count: int) -> str:
    return f"{count:,}{'+' * (count >= MOST_COUNTED)}"


def heading(post: Post) -> str:
    """An answer's title is its question's, which is seldom what is wrong with it."""
    if post.kind == "answer":
        return f"Answer to: {post.title}" if post.title else "An answer"
    return post.title or "No title"


def byline(post: Post) -> str:
    return (post.author or "unknown author") + (
        "" if post.reputation is None else f", rep {post.reputation:,}"
    )


def excerpt(post: Post) -> str:
    return " ".join(read_body((post.body or "")[:1000]).text.split())[:200]


def posted_at(item: ScannedPost) -> float:
    return item.post.created_at.timestamp() if item.post.created_at else item.seen_at


def report_command(post: Post) -> str:
    """What to say in chat to have SmokeDetector report the post."""
    return f"!!/report {post.link}"


def undone_words(undone: Undone) -> str:
    """What an undo took back, and what it could not."""
    reopened, overruled = undone
    sentences = []
    if reopened:
        others = f" and {counted(len(reopened) - 1, 'more post')}" * (len(reopened) > 1)
        sentences.append(f"Took back your label on “{heading(reopened[0])[:80]}”{others}.")
    if overruled:
        sentences.append(f"{describe(overruled[0])}, after you, so that label stays.")
    return " ".join(sentences) or "That label never arrived, so there was nothing to take back."


def badges(item: ScannedPost) -> list[tuple[str, str]]:
    """Where a post stands, as pairs of a tone and a few words."""
    facts = [
        ("plain", "deleted", item.deleted),
        ("warn" if item.verdict == "spam" else "plain", "still up", not item.deleted),
        ("plain", "preview only", item.stage == "preview"),
        ("plain", "flag withdrawn", item.flagged_at is not None and item.verdict != "spam"),
        ("plain", "SmokeDetector reported it", item.reported is True),
        ("warn" if item.verdict == "spam" else "plain", "missed by SmokeDetector", item.reported is False),
        (item.label or "", f"marked {LABEL_WORDS[item.label]}", item.label is not None),
        (item.feedback or "", f"Charcoal: {LABEL_WORDS[item.feedback]}", item.feedback is not None),
    ]
    return [(tone, words) for tone, words, holds in facts if holds]
