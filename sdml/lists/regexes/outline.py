"""A regex's outline: a looser pattern that RE2 can run in linear time, and that matches wherever it does.

About forty of SmokeDetector's regexes have needles that most posts hold, and they took most of the time.
An outline leaves out what RE2 lacks, such as lookaround, and reads text that has been made ASCII.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import re2
import regex

from sdml.lists.regexes.syntax import nodes

LONGEST_COUNT = 3
_ASCII = frozenset(range(128))
_FOREIGN_LETTER = regex.compile(r"[^\W\0-\x7f]")
# What any other character becomes: the first if it is part of a word, so that \b keeps its meaning.
_STAND_INS = frozenset(b"_?")
# Ignoring case, these also match ı, K and ſ.
_WITH_FOREIGN_CASES = frozenset(b"iksIKS")
_ANCHORS = {"StartOfString": r"\A", "EndOfStringLine": "(?m:$)", "EndOfString": r"\z"}


def as_ascii(text: str) -> bytes:
    return (text if text.isascii() else _FOREIGN_LETTER.sub("_", text)).encode("ascii", "replace")


def outline_test(tree: Any) -> Callable[[bytes], object]:
    """A test, of `as_ascii` text, that is false only if the regex cannot match."""
    options = re2.Options()
    options.encoding, options.dot_nl, options.log_errors = re2.Options.Encoding.LATIN1, True, False
    options.max_mem, options.never_capture = 2 << 20, True
    try:
        # Not a set, which is quicker to call but says "no match" when it runs out of memory.
        return re2.compile(_outline(tree).encode(), options).search  # type: ignore[no-any-return]
    except re2.error, RecursionError:
        return lambda _: True


def _outline(node: Any) -> str:
    """Any construct that is not named here may match anything."""
    if isinstance(node, nodes.Sequence):
        return "".join(map(_outline, node.items))
    if isinstance(node, nodes.Branch):
        return f"(?:{'|'.join(map(_outline, node.branches))})"
    if isinstance(node, nodes.Group | nodes.Atomic):
        return _outline(node.subpattern)
    if isinstance(node, nodes.GreedyRepeat):
        most = node.max_count if node.max_count is not None and node.max_count <= LONGEST_COUNT else ""
        return f"(?:{_outline(node.subpattern)}){{{min(node.min_count, LONGEST_COUNT)},{most}}}"
    if isinstance(node, nodes.Boundary):
        return r"\b" if node.positive else ""
    if isinstance(node, nodes.ZeroWidthBase | nodes.LookAround):
        return _ANCHORS.get(type(node).__name__, "")
    if isinstance(node, nodes.Character | nodes.Range | nodes.Property | nodes.SetBase):
        return _one_character(node)
    return "." if isinstance(node, nodes.Any) else ".*"


def _one_character(node: Any) -> str:
    if (codes := _ascii_members(node)) is None:
        return "."
    if node.case_flags:
        codes |= frozenset(bytes(codes).swapcase())
        codes |= _WITH_FOREIGN_CASES if _has_foreign_case(node) else frozenset()
    if not _is_only_ascii(node) or (node.case_flags and codes & _WITH_FOREIGN_CASES):
        codes |= _STAND_INS
    return _as_class(codes)


def _ascii_members(node: Any) -> frozenset[int] | None:
    if isinstance(node, nodes.Property):
        # Ignoring case changes what a property such as \p{Lu} means, so only \d, \s and \w are known.
        if not (named := _shorthands().get(node.value)):
            return None
    elif isinstance(node, nodes.Character):
        named = _ASCII & {node.value}
    elif isinstance(node, nodes.Range):
        named = frozenset(range(node.lower, min(node.upper + 1, 128)))
    elif isinstance(node, nodes.SetUnion) and None not in (items := list(map(_ascii_members, node.items))):
        named = frozenset().union(*filter(None, items))
    else:
        return None
    return named if node.positive else _ASCII - named


def _has_foreign_case(node: Any) -> bool:
    if isinstance(node, nodes.SetUnion):
        return any(map(_has_foreign_case, node.items))
    lower, upper = _bounds(node)
    return any(lower <= ord(char) <= upper for char in "İıſ\u212a")


def _is_only_ascii(node: Any) -> bool:
    if isinstance(node, nodes.SetUnion):
        return bool(node.positive) and all(map(_is_only_ascii, node.items))
    return bool(node.positive) and 0 <= _bounds(node)[1] < 128


def _bounds(node: Any) -> tuple[int, int]:
    if isinstance(node, nodes.Character):
        return node.value, node.value
    return (node.lower, node.upper) if isinstance(node, nodes.Range) else (-1, -1)


@cache
def _shorthands() -> dict[int, frozenset[int]]:
    named = (nodes.CHARSET_ESCAPES[letter] for letter in "dsw")
    return {node.value: frozenset(filter(node.matches, _ASCII)) for node in named}


@cache
def _as_class(codes: frozenset[int]) -> str:
    return "[" + "".join(rf"\x{code:02x}" for code in sorted(codes)) + "]"
