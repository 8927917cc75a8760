"""A post's score as JSON's keys and values, or as lines to read."""

import msgspec

from sdml.model.score import Clue, Score
from sdml.post import Post
from sdml.text.printable import printable


def as_record(post: Post, score: Score, explain: bool) -> dict[str, object]:
    result = {"site": post.site, "id": post.id, **msgspec.structs.asdict(score)}
    if not explain:
        del result["clues"]
    return result


def as_text(post: Post, score: Score, explain: bool) -> str:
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
