"""Cutting a stream of posts into batches, without cutting an answer off from its thread."""

from collections import deque
from collections.abc import Iterable, Iterator

import msgspec

from sdml.model.features.context import MOST_EARLIER
from sdml.model.score import Score
from sdml.model.scorer import Scorer
from sdml.post import Post
from sdml.text.reading import BATCH_CHARACTERS

# How far back an answer's thread is remembered: about 20,000 posts.
WINDOW_CHARACTERS = 30_000_000
# What a post costs besides its body, so that bare titles fill a batch too.
_OVERHEAD = 200
_Thread = tuple[str, int]


class PostBatch(msgspec.Struct, gc=False):
    posts: list[Post]
    earlier: list[Post]  # of these posts' threads

    def scores(self, scorer: Scorer, explain: bool) -> list[Score]:
        return scorer.score(self.posts, explain=explain, threads=self.earlier)


class Batcher:
    """The scorer takes context only from earlier posts, so where a batch ends changes no score."""

    def __init__(self) -> None:
        self._posts: list[Post] = []
        self._size = 0
        self._threads: dict[_Thread, list[Post]] = {}
        self._window: deque[tuple[int, list[_Thread]]] = deque()
        self._window_size = 0

    def add(self, post: Post) -> PostBatch | None:
        """Returns the batch if this post has filled it."""
        self._posts.append(post)
        self._size += _OVERHEAD + len(post.body or "")
        return self.cut() if self._size >= BATCH_CHARACTERS else None

    def cut(self) -> PostBatch | None:
        """The posts added since the last batch, if there are any."""
        posts, size, self._posts, self._size = self._posts, self._size, [], 0
        if not posts:
            return None
        members = [(thread, post) for post in posts if (thread := _thread(post))]
        answered = dict.fromkeys(thread for thread, post in members if post.kind == "answer")
        earlier = [post for thread in answered for post in self._threads.get(thread, [])[-MOST_EARLIER:]]
        self._remember(members, size)
        return PostBatch(posts, earlier)

    def _remember(self, members: list[tuple[_Thread, Post]], size: int) -> None:
        for thread, post in members:
            self._threads.setdefault(thread, []).append(post)
        self._window.append((size, [thread for thread, _ in members]))
        self._window_size += size
        while self._window_size - self._window[0][0] >= WINDOW_CHARACTERS:
            size, threads = self._window.popleft()
            self._window_size -= size
            for thread in threads:
                del self._threads[thread][0]
                if not self._threads[thread]:
                    del self._threads[thread]


def in_batches(posts: Iterable[Post]) -> Iterator[PostBatch]:
    batcher = Batcher()
    yield from filter(None, map(batcher.add, posts))
    if last := batcher.cut():
        yield last


def _thread(post: Post) -> _Thread | None:
    question = post.question_id or post.id
    return (post.site, question) if post.site and question else None
