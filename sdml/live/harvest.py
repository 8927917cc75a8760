"""Ordinary posts that the daemon saw survive, on their way to the corpus."""

from queue import SimpleQueue

from sdml.post import Post
from sdml.store.corpus import labelled
from sdml.store.database import Database

# Threads that wait their three days, for each site: ten a day, however busy it is.
FULL_SAMPLE = 30
# At that pace the network would add over half a million posts a year. Past this many, a trickle keeps
# the corpus fresh.
ENOUGH_HAM = 100_000
TRICKLE = 1
MOST_AT_ONCE = 1000


class Harvest:
    def __init__(self, corpus: Database) -> None:
        self.survivors: SimpleQueue[Post] = SimpleQueue()
        self.sample = FULL_SAMPLE
        self._corpus = corpus

    def store(self) -> None:
        if self.survivors.empty():
            return
        with self._corpus.write() as connection:
            posts = [self.survivors.get() for _ in range(min(self.survivors.qsize(), MOST_AT_ONCE))]
            known = labelled.find(connection, [post.key for post in posts])
            labelled.add(connection, [post for post in posts if post.key not in known])
            self.sample = FULL_SAMPLE if labelled.sizes(connection)["ham"] < ENOUGH_HAM else TRICKLE
