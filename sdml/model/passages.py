"""Finding the most spam-like few words of each body, which no padding around it can dilute."""

import numpy as np

from sdml.text.words import Array, Words

FEWEST_WORDS = 8
MOST_CHARACTERS = 160  # 400 measured no better, and takes much longer
# A little for each word, so that a passage runs on through neutral ones.
BONUS = 0.2


def worst_passages(words: Words, ratios: Array) -> list[str]:
    """The run of words with the highest sum of `ratios` in each text, widened to a few words at least."""
    starts, ends = words.borders[:-1] + 1, words.borders[1:].copy()
    worded = np.flatnonzero(np.diff(words.firsts))
    if len(worded):
        floor, ceiling = words.firsts[worded], words.firsts[worded + 1] - 1
        first, last = _best_runs(ratios + BONUS, words.text, floor)
        missing = np.maximum(FEWEST_WORDS - (last - first + 1), 0)
        first = np.maximum(
            np.minimum(first - missing // 2, ceiling - FEWEST_WORDS + 1).clip(first - missing), floor
        )
        last = np.minimum(np.maximum(last, first + FEWEST_WORDS - 1), ceiling)
        starts[worded] = np.where(first == floor, starts[worded], words.starts[first])
        ends[worded] = np.where(last == ceiling, ends[worded], words.ends[last])
    spans = zip(starts.tolist(), np.minimum(ends, starts + MOST_CHARACTERS).tolist(), strict=True)
    return [words.joined[start:end] for start, end in spans]


def _best_runs(values: Array, text: Array, firsts: Array) -> tuple[Array, Array]:
    """Kadane's algorithm for all texts at once.

    >>> _best_runs(np.array([1.0, -3, 2, 2, -1, 5]), np.array([0, 0, 0, 0, 0, 1]), np.array([0, 5]))
    (array([2, 5]), array([3, 5]))
    """
    # Whole numbers keep the running sum exact, so that a text's passage does not depend on its batch.
    steps = (100 * values).astype(np.int64)
    places = np.arange(len(steps))
    # Each text starts far below the one before, so that the lowest point so far is always its own.
    after = np.cumsum(steps) - (text << 36)
    lowest = np.minimum.accumulate(after - steps)
    began = np.maximum.accumulate(np.where(after - steps == lowest, places, 0))
    last = -np.maximum.reduceat(((after - lowest) << 24) - places, firsts) & (2**24 - 1)
    return began[last], last
