"""Scoring stored posts again, and storing the scores that move them into the queue or out of it."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import structlog

from sdml.model.score import Clue, reasons
from sdml.post import Post
from sdml.store import flags
from sdml.store.current import CurrentModel
from sdml.store.database import Database
from sdml.store.state.memory import recent
from sdml.store.state.posts import search
from sdml.store.state.posts.scanned import Scan

log = structlog.get_logger()
# Few, so that a preview never waits long for the interpreter.
AT_ONCE = 32
_RANK = {"ham": 0, "unsure": 1, "spam": 2}


@dataclass(frozen=True)
class Rescorer:
    state: Database
    model: CurrentModel

    def promote(self, seqs: Collection[int]) -> None:
        """Store only the verdicts that rise: news of other spam must not take a post out of the queue."""
        newest_first = sorted(seqs, reverse=True)
        for start in range(0, len(seqs), AT_ONCE):
            with self.state.read() as connection:
                stored = recent.undecided(connection, newest_first[start : start + AT_ONCE])
            ranks = {post.key: _RANK[verdict] for post, verdict in stored.values()}
            scans = self._rescore([post for post, _ in stored.values()])
            self._store([scan for scan in scans if _RANK[scan.score.verdict] > ranks[scan.post.key]])

    def release(self, since: float, in_doubt: Callable[[Clue], bool]) -> None:
        """Score again the waiting posts with a clue whose label or list entry may have been taken back."""
        waiting = search.Filter(standings=("spam", "unsure"), label="none", since=since)
        with self.state.read() as connection:
            posts = [item.post for item in search.find(connection, waiting) if any(map(in_doubt, item.clues))]
        for start in range(0, len(posts), AT_ONCE):
            self._store(self._rescore(posts[start : start + AT_ONCE]))

    def _rescore(self, posts: Sequence[Post]) -> list[Scan]:
        return flags.rescore(self.state, self.model.get(), posts) if posts else []

    def _store(self, scans: Sequence[Scan]) -> None:
        for (post, score, *_), event in flags.update(self.state, scans, "look-back") if scans else ():
            if event in ("flag", "withdrawn"):
                details = {"site": post.site, "link": post.link, "p_spam": round(score.p_spam, 4)}
                log.info(event, **details, stage="look-back", clues=reasons(score.clues))
