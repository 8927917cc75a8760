"""Slowing down whoever guesses at a password."""

import threading
import time
from collections.abc import Callable, Hashable

FREE_GUESSES = 10
SECONDS_PER_GUESS = 6.0


class Guesses:
    """A leaky bucket for each guesser: a few mistakes cost nothing, and then they come at a fixed rate.

    >>> guesses = Guesses(clock=lambda: 0)
    >>> [guesses.take("mallory") for _ in range(12)][-3:], guesses.take("ada")
    ([0.0, 6.0, 6.0], 0.0)
    """

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._lock = threading.Lock()
        self._empty_at: dict[Hashable, float] = {}

    def take(self, guesser: Hashable) -> float:
        """Spend a guess and return 0, or return the seconds until there is one to spend."""
        with self._lock:
            now = self._clock()
            self._empty_at = {each: at for each, at in self._empty_at.items() if at > now}
            empty_at = self._empty_at.get(guesser, now) + SECONDS_PER_GUESS
            wait = max(0.0, empty_at - now - FREE_GUESSES * SECONDS_PER_GUESS)
            if not wait:
                self._empty_at[guesser] = empty_at
            return wait

    def give_back(self, guesser: Hashable) -> None:
        """A right guess is free. It forgives no wrong ones, which may be a stranger's at that address."""
        with self._lock:
            if guesser in self._empty_at:
                self._empty_at[guesser] -= SECONDS_PER_GUESS
