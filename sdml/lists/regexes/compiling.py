"""Checking and running the regexes of entries."""

import time
from collections.abc import Callable
from functools import cached_property, lru_cache

import regex

from sdml.errors import SdmlError
from sdml.lists.matching.needles import squeeze
from sdml.lists.regexes.outline import as_ascii, outline_test
from sdml.lists.regexes.required_text import needles_of_tree
from sdml.lists.regexes.syntax import NAMED_LISTS, has_usual_flags, least_repeats, parse

ANY_CASE, ANY_CASE_ACROSS_LINES = int(regex.IGNORECASE), int(regex.IGNORECASE | regex.DOTALL)
LONGEST_REGEX = 5_000
# The library writes out a counted repeat in full, so `(a{9999}){9999}` would take gigabytes.
MOST_REPEATS = 2_000
# Making an outline takes as long as some tens of searches, and most regexes are never tried that often.
SEARCHES_BEFORE_OUTLINE = 20
# Most entries are only a domain or a word, and need no parser.
_LITERAL = regex.compile(r"(?:[A-Za-z0-9 /@_-]|\\[.-])++")
_as_ascii = lru_cache(maxsize=8)(as_ascii)


class EntryRegex:
    def __init__(self, pattern: str, flags: int) -> None:
        self._pattern, self._flags = pattern, flags
        self._compiled = regex.compile(pattern, flags, ignore_unused=True, cache_pattern=False, **NAMED_LISTS)
        self._searches = 0

    def is_in(self, text: str, seconds: float) -> bool:
        """Raises `TimeoutError` if the search keeps the processor busy for about that long."""
        self._searches += 1
        if self._searches > SEARCHES_BEFORE_OUTLINE and not self._could_be_in(_as_ascii(text)):
            return False
        started, limit = time.thread_time(), seconds
        while True:
            try:
                return self._compiled.search(text, timeout=limit, concurrent=False) is not None
            except TimeoutError:
                # The library's limit is by the clock, and can pass while this thread waits for a core.
                if time.thread_time() - started >= seconds / 2:
                    raise
                limit *= 2

    @cached_property
    def _could_be_in(self) -> Callable[[bytes], object]:
        return (
            outline_test(parse(self._pattern, self._flags))
            if has_usual_flags(self._pattern)
            else lambda _: True
        )


compiled = lru_cache(maxsize=4096)(EntryRegex)


def bookended(pattern: str) -> str:
    """The pattern as whole words, by either the usual or Unicode's idea of where a word ends."""
    return rf"(?:^|\b|(?w:\b))(?:{pattern})(?:\b|(?w:\b)|$)"


def checked_needles(pattern: str, *, whole_words: bool = False) -> str:
    r"""A regex's needles. One that cannot be used raises `SdmlError`, whose text is the reason.

    >>> checked_needles(r"baba\W?ji"), checked_needles(r"(?:cheap|free)[\W_]*+pills?.{0,9}now")
    ('babaji', 'cheappill|freepill now')
    """
    if len(pattern) > LONGEST_REGEX:
        raise SdmlError(f"it has more than {LONGEST_REGEX:,} characters")
    if _LITERAL.fullmatch(pattern):
        return squeeze(pattern)
    try:
        if least_repeats(tree := parse(pattern)) > MOST_REPEATS:
            raise SdmlError(f"it asks for more than {MOST_REPEATS:,} repeats")
        if EntryRegex(pattern, ANY_CASE).is_in("", seconds=1):
            raise SdmlError("it matches empty text, and so would hit every post")
        if whole_words and "#" in pattern:
            # In verbose mode, a comment at the end would swallow the closing bookend.
            parse(bookended(pattern))
        return needles_of_tree(tree) if has_usual_flags(pattern) else ""
    except (regex.error, ValueError, KeyError, OverflowError) as error:
        raise SdmlError(f"it is not a valid regex ({error})") from None
    except RuntimeError, MemoryError, TimeoutError:
        raise SdmlError("it is nested too deeply") from None
