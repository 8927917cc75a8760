"""Splitting a batch of texts into words, with array operations instead of a loop over tokens."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from hashlib import blake2b
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sdml.text.scripts import UNSPACED_RANGES

Array = NDArray[Any]

SPACE, PUNCTUATION, LOWER, UPPER, DIGIT, UNSPACED = range(6)
_LETTER_FOR_DIGIT = np.array([ord(letter) for letter in "oi\0eas\0tbg"], np.uint16)
_KEEP = np.array([2 ** (16 * characters) - 1 for characters in range(5)], np.uint64)
# Only this much of a word tells it from others.
LONGEST_WORD = 40
_BASE = 0x9E3779B97F4A7C15
_ESCAPES = re.compile(r"%[0-9a-fA-F]{2}(?:%[0-9a-fA-F]{2})+")


@cache
def _alphabet() -> Array:
    """Each character's class, above its lower case, up to U+FFFF. Those above count as punctuation."""
    lower = np.arange(0x10000, dtype=np.uint32)
    chars = lower.view("U1")
    classes = np.full(len(chars), PUNCTUATION, np.uint8)
    classes[np.strings.isspace(chars) | (lower < 32)] = SPACE
    classes[np.strings.isalnum(chars)] = LOWER
    classes[[code for code in range(0x300, 0xE00) if unicodedata.category(chr(code))[0] == "M"]] = LOWER
    classes[ord("0") : ord("9") + 1] = DIGIT
    for first, last in UNSPACED_RANGES:
        classes[first : last + 1] = UNSPACED
    capitals = np.flatnonzero(np.strings.isupper(chars))
    classes[capitals] = UPPER
    lower[capitals] = [ord(chr(code).lower()[0]) for code in capitals]
    return classes.astype(np.uint32) << 16 | lower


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
        self.joined = "\n".join(["", *(_blanked(text) if "://" in text else text for text in texts), ""])
        # The newline before each text, and the one after the last.
        self.borders = np.cumsum([0, *(len(text) + 1 for text in texts)])
        raw = np.frombuffer(self.joined.encode("utf-32-le", "replace"), np.uint32)
        described = _alphabet().take(raw, mode="clip")
        self.classes, self.codes = (described >> 16).astype(np.uint8), described.astype(np.uint16)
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
        # Four characters fit in 64 bits. Each round folds the next four into the words that are that long.
        padded = np.concatenate([self.codes, np.zeros(3, np.uint16)]).astype("<u2", copy=False)
        fours = np.ndarray(len(self.codes), "<u8", padded, strides=2)
        lengths = self.ends - self.starts
        keys = scramble(fours[self.starts] & _KEEP.take(lengths, mode="clip"))
        longer = np.flatnonzero(lengths > 4)
        for done in range(4, LONGEST_WORD, 4):
            left = lengths.take(longer) - done
            keys[longer] = combine(
                keys.take(longer), fours[self.starts.take(longer) + done] & _KEEP.take(left, mode="clip")
            )
            if not len(longer := longer[left > 4]):
                break
        return keys


class WordList(NamedTuple):
    """Some fixed words to look for."""

    keys: Array  # sorted
    maybe: Array  # by a key's top 16 bits, which rule out nearly every other word at one look

    @staticmethod
    @cache
    def of(text: str) -> WordList:
        keys, maybe = np.array(sorted(set(Words([text]).keys.tolist())), np.uint64), np.zeros(2**16, bool)
        maybe[keys >> np.uint64(48)] = True
        return WordList(keys, maybe)

    def find(self, words: Words) -> tuple[Array, Array]:
        """Which of the words are on the list, and where on it."""
        likely = np.flatnonzero(self.maybe.take((words.keys >> np.uint64(48)).view(np.int64)))
        rows = np.searchsorted(self.keys, words.keys[likely])
        found = self.keys.take(rows, mode="clip") == words.keys[likely]
        return likely[found], rows[found]


def _blanked(text: str) -> str:
    """The text with spaces for the parts of its addresses that most addresses have, or that are no words."""
    for part in ("https://", "http://", "www.", ".com/", ".com "):
        text = text.replace(part, " " * len(part))
    return _ESCAPES.sub(lambda escapes: " " * len(escapes[0]), text) if "%" in text else text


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
