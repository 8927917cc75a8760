"""Scoring a stream of posts, and wording the results."""

from collections.abc import Iterable, Iterator
from functools import partial

import msgspec

from sdml.model.score import Clue, Score
from sdml.model.scorer import Scorer
from sdml.pipeline.parallel import in_parallel
from sdml.post import Post
from sdml.text.printable import printable
from sdml.text.reading import batches

_decode_batch = msgspec.msgpack.Decoder(list[Post]).decode
_encode_lines = msgspec.json.Encoder().encode_lines


def results(scorer: Scorer, posts: Iterable[Post], *, as_json: bool, explain: bool) -> Iterator[bytes]:
    """The output for each batch of posts, in order."""
    # MessagePack crosses to a worker several times faster than pickled posts do.
    return in_parallel(
        partial(_render, scorer, as_json, explain), map(msgspec.msgpack.encode, batches(posts))
    )


def _render(scorer: Scorer, as_json: bool, explain: bool, batch: bytes) -> bytes:
    posts = _decode_batch(batch)
    scored = zip(posts, scorer.score(posts, explain=explain or not as_json), strict=True)
    if as_json:
        return _encode_lines([_as_json(post, score, explain) for post, score in scored])
    return "".join(_as_text(post, score, explain) for post, score in scored).encode()


def _as_json(post: Post, score: Score, explain: bool) -> dict[str, object]:
    result = {"site": post.site, "id": post.id, **msgspec.structs.asdict(score)}
    if not explain:
        del result["clues"]
    return result


def _as_text(post: Post, score: Score, explain: bool) -> str:
    name = "  ".join(filter(None, [post.link, post.title or ("" if post.link else "(no title)")]))
    lines = [f"{score.verdict:<6} P(spam) {score.p_spam:.4f}  P(ham) {score.p_ham:.4f}  {name}"]
    sides = {
        "for": [clue for clue in score.clues if clue.weight > 0],
        "against": [clue for clue in reversed(score.clues) if clue.weight < 0],
    }
    if explain:
        prior = score.log_odds - sum(clue.weight for clue in score.clues)
        lines += [f"  {prior:+7.2f}  the prior"]
        for side, clues in sides.items():
            lines += [f"  {clue.weight:+7.2f}  {clue}" for clue in clues[:12]]
            if rest := clues[12:]:
                lines += [
                    f"  {sum(clue.weight for clue in rest):+7.2f}  {len(rest)} weaker clues {side} spam"
                ]
        lines += [f"  {score.log_odds:+7.2f}  log odds of spam"]
    else:
        lines += [f"       {side}: {_few(clues)}" for side, clues in sides.items() if clues]
    return "".join(f"{printable(line)}\n" for line in lines)


def _few(clues: list[Clue]) -> str:
    return ", ".join(f"{clue} {clue.weight:+.1f}" for clue in clues[:4])
