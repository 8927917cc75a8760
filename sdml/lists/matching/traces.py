"""A quick test of a post's raw bytes, which spares a preview reading the many posts that an entry cannot hit.

It looks for the entry's needles with any markup or punctuation between their letters, and with any letter
replaced by something that could be a disguise. Only previews use it: scoring reads every post.
"""

import re
from collections.abc import Callable
from functools import cache

import re2

from sdml.lists.entries import ListEntry
from sdml.lists.matching.needles import squeeze
from sdml.text.folding.look_alikes import latin_twin
from sdml.text.urls.hosts import readable_host

LONGEST_TRACE = 16
MOST_TRACES = 40
# Accented, styled and borrowed letters: all but the scripts in daily use, and punctuation.
_ODD_LETTERS = (
    r"\x{aa}\x{c0}-\x{2ff}\x{13a0}-\x{167f}\x{1d00}-\x{1fff}\x{2070}-\x{218f}\x{2460}-\x{24ff}\x{2776}-\x{2793}"
    r"\x{2c60}-\x{2d7f}\x{a4d0}-\x{abff}\x{fb00}-\x{fb06}\x{ff10}-\x{ff5a}\x{1d400}-\x{1d7ff}\x{1f100}-\x{1f1ff}"
)
_ENTITY = r"&#?\w+;"
# Not the quotation marks and line breaks of which code is full.
_CODED_LETTER = r"&#(?:[4-9]\d|\d{3,}|x\w{2,});"
_NO_LETTER = r"[^0-9a-z\x{400}-\x{482}\x{3041}-\x{3163}\x{3400}-\x{9fff}]"
# What can stand between two letters. The last is a line break as JSON writes it.
_GAP = rf"(?:{_NO_LETTER}|<[^<>]*>|{_ENTITY}|%2.|dot|at|\\[nrt])*"
_DIGITS = ("o|zero", r"[il|]|one", "two", "three", "four", "s|five", "six", "seven", "eight", "nine")


def could_hit(entry: ListEntry) -> Callable[[bytes], bool]:
    """
    >>> test = could_hit(ListEntry("phrase", "pills", "pills", "block", needles="pills"))
    >>> test("p<b>і</b>l-l&#115;".encode()), test(b"pails")
    (True, False)
    """
    groups = [group for group in _traces(entry) if all(group) and len(group) <= MOST_TRACES]
    if not groups:
        return lambda _: True
    options = re2.Options()
    options.case_sensitive, options.max_mem = False, 64 << 20
    patterns = re2.Set.SearchSet(options)
    is_name = entry.kind == "author" and "/users/" not in entry.key
    start = f'"author":"{_GAP}' if is_name else ""
    for group in groups:
        traces = (_GAP.join(map(_written_as, trace[:LONGEST_TRACE])) for trace in group)
        patterns.Add(f"{start}(?:{'|'.join(traces)})")
    patterns.Compile()
    match, wanted = patterns.Match, len(groups)
    return lambda raw: len(match(raw) or ()) == wanted


def _traces(entry: ListEntry) -> list[list[str]]:
    """Groups of alternatives, as in needles, but without what a post may spell another way."""
    key = entry.key
    if entry.kind == "number":
        return [list({needle[-7:] for needle in entry.needles.split("|")})]
    if entry.kind == "domain":
        return [[squeeze(key), squeeze(readable_host(key))]]
    if entry.kind == "link" or (entry.kind == "author" and "/users/" in key):
        return [[squeeze(re.split("[/=]", key.rstrip("/="))[-1])]]
    return [group.split("|") for group in entry.needles.split()]


def _written_as(char: str) -> str:
    encoded = {"".join(f"%{byte:02x}" for byte in each.encode()) for each in (char, char.upper())}
    ways = [f"[{char}{_twins().get(char, '')}]", _CODED_LETTER, f"&{char}[a-z]{{3,}};", *encoded]
    # Ignoring case, the odd letters ſ and K would let any s or k stand for this one.
    ways.append(f"(?-i:[{_ODD_LETTERS}])")
    if char in "0123456789":
        ways += [_DIGITS[int(char)], r"[\x{660}-\x{6f9}\x{966}-\x{96f}\x{9e6}-\x{9ef}\x{e50}-\x{e59}]"]
    return f"(?:{'|'.join(ways)})"


@cache
def _twins() -> dict[str, str]:
    """The Greek, Cyrillic and Armenian letters that pass for each Latin one."""
    twins: dict[str, str] = {}
    for char in map(chr, range(0x370, 0x590)):
        if twin := latin_twin(char):
            twins[twin.lower()] = twins.get(twin.lower(), "") + char
    return twins
