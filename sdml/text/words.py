"""Splitting a batch of texts into words, with array operations instead of a loop over tokens."""

import unicodedata
from collections.abc import Sequence
from functools import cache
from hashlib import blake2b
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

SPACE, PUNCTUATION, LOWER, UPPER, DIGIT, UNSPACED = range(6)
# Thai, Lao, Myanmar, Khmer, kana and Han put no spaces between words, so each character stands alone.
_UNSPACED_RANGES = (0x0E00, 0x0EFF), (0x1000, 0x109F), (0x1780, 0x17FF), (0x3040, 0x30FF), (0x3400, 0x9FFF)
_LETTER_FOR_DIGIT = np.array([ord(letter) for letter in "oi\0eas\0tbg"], np.uint16)
_BASE = 0x9E3779B97F4A7C15


@cache
def _alphabet() -> tuple[Array, Array]:
    """The class and the lower case of each character up to U+FFFF. Those above count as punctuation."""
    lower = np.arange(0x10000, dtype=np.uint32)
    chars = lower.view("U1")
    classes = np.full(len(chars), PUNCTUATION, np.uint8)
    classes[np.strings.isspace(chars) | (lower < 32)] = SPACE
    classes[np.strings.isalnum(chars)] = LOWER
    classes[[code for code in range(0x300, 0xE00) if unicodedata.category(chr(code))[0] == "M"]] = LOWER
    classes[ord("0") : ord("9") + 1] = DIGIT
    for first, last in _UNSPACED_RANGES:
        classes[first : last + 1] = UNSPACED
    capitals = np.flatnonzero(np.strings.isupper(chars))
    classes[capitals] = UPPER
    lower[capitals] = [ord(chr(code).lower()[0]) for code in capitals]
    return classes, lower.astype(np.uint16)


class Words:
    """The words of several texts, in order. Positions are into `joined`.

    >>> words = Words(["Buy p1lls!", "pills 你好"])
    >>> words.spell(np.arange(len(words.keys))), words.text.tolist()
    (['buy', 'p1lls', 'pills', '你', '好'], [0, 0, 1, 1, 1])
    >>> bool(words.keys[1] == words.keys[2])
    True
    """

    def __init__(self, texts: Sequence[str]) -> None:
        self.count = len(texts)
        self.joined = "\n".join(["", *texts, ""])
        # The newline before each text, and the one after the last.
        self.borders = np.cumsum([0, *(len(text) + 1 for text in texts)])
        raw = np.frombuffer(self.joined.encode("utf-32-le", "replace"), np.uint32).astype(np.intp)
        self.classes, self.codes = (table.take(raw, mode="clip") for table in _alphabet())
        in_word = self.classes >= LOWER
        unspaced = self.classes == UNSPACED
        edge = (in_word[1:] != in_word[:-1]) | unspaced[1:] | unspaced[:-1]
        self.starts = np.flatnonzero(edge & in_word[1:]) + 1
        self.ends = np.flatnonzero(edge & in_word[:-1]) + 1
        # Each text's first word, and one past the last text's last.
        self.firsts = np.searchsorted(self.starts, self.borders)
        self.text = np.repeat(np.arange(self.count), np.diff(self.firsts))
        self._read_digits_as_letters()
        self.keys = self._hash()

    def spell(self, first: Array, last: Array | None = None) -> list[str]:
        """The lower-case text of some words, or of the runs from each `first` to each `last`."""
        spans = zip(
            self.starts[first].tolist(), self.ends[first if last is None else last].tolist(), strict=True
        )
        return [self.joined[start:end].lower() for start, end in spans]

    def _read_digits_as_letters(self) -> None:
        digits = np.flatnonzero(self.classes == DIGIT)
        word = np.searchsorted(self.starts, digits, "right") - 1
        letters = _LETTER_FOR_DIGIT[self.codes[digits] - ord("0")]
        lengths = (self.ends - self.starts)[word]
        disguised = (np.bincount(word)[word] < lengths) & (np.bincount(word, letters == 0)[word] == 0)
        digits, word = digits[disguised], word[disguised]
        self.codes[digits] = letters[disguised]
        capitals = (self.classes[self.ends[word] - 1] == UPPER) | (
            self.classes[self.starts[word] + 1] == UPPER
        )
        self.classes[digits] = np.where(capitals, UPPER, LOWER)

    def _hash(self) -> Array:
        # A polynomial in the characters, read off running sums. All arithmetic wraps at 2**64.
        powers, inverses = _powers(max(len(self.codes).bit_length(), 12))
        sums = np.cumsum(self.codes * powers[: len(self.codes)])
        return scramble((sums[self.ends - 1] - sums[self.starts - 1]) * inverses[self.starts])


@cache
def _powers(bits: int) -> tuple[Array, Array]:
    powers, inverses = (np.full(1 << bits, base, np.uint64) for base in (_BASE, pow(_BASE, -1, 2**64)))
    return powers.cumprod(), inverses.cumprod()


def scramble(values: Array) -> Array:
    """Spread 64-bit values evenly, so that their top bits can stand for them."""
    values = values * np.uint64(0xBF58476D1CE4E5B9)
    values ^= values >> np.uint64(29)
    values *= np.uint64(0x94D049BB133111EB)
    return values


def combine(first: Array, second: Array) -> Array:
    """One key for an ordered pair of keys."""
    return scramble(first * np.uint64(_BASE) + second)


def name_keys(names: Sequence[str]) -> Array:
    """Keys for whole strings, such as sites and domains."""
    digests = {name: blake2b(name.encode(errors="replace"), digest_size=8).digest() for name in set(names)}
    return np.frombuffer(b"".join([digests[name] for name in names]), "<u8")
