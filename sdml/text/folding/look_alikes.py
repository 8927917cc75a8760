"""Letters of other alphabets that pass for Latin ones, from Unicode's table of confusables."""

import re
from functools import cache

lazy from confusable_homoglyphs.confusables import confusables_data

# Greek, Cyrillic and Armenian. Sites are written in these, so a look-alike may well be honest.
_IN_USE = "\u0370-\u058f"
_IN_USE_LETTER = re.compile(f"[{_IN_USE}]")
# Unicode likens these to other signs or to nothing, but they are used for plain letters.
_ALSO = dict(zip("кмтпьӏεκτχηωᏆᎾᏫᏁᏌᗩᑕᑎᔕ", "kmtnblektxnwIOONUACNS", strict=True))
# These are common in Russian and in formulas, and no disguise needs them.
_NEVER = "бЗзЫыЮюσγ"


@cache
def latin_twin(char: str) -> str | None:
    """The Latin letter that this one passes for.

    >>> latin_twin("Ꭺ"), latin_twin("ꓲ"), latin_twin("ж")
    ('A', 'I', None)
    """
    if char in _ALSO or char in _NEVER:
        return _ALSO.get(char)
    for twin in (entry["c"] for entry in confusables_data.get(char, ())):
        if len(twin) == 1 and twin.isascii() and twin.isalpha():
            return "I" if twin == "l" and not char.islower() else str(twin)
    return None


class _Patterns:
    def __init__(self) -> None:
        twins = {char: twin for char in map(chr, range(0x370, 0x590)) if (twin := latin_twin(char))}
        alike = "".join(twins)
        self.to_latin = str.maketrans(twins)
        self.suspect_word = re.compile(rf"\b[a-zA-Z0-9]*+[{alike}][a-zA-Z0-9{alike}]*+\b")
        self.scripts_meet = re.compile(rf"[a-zA-Z](?:[{alike}]|(?<=[{alike}].))")
        self.foreign_letter = re.compile(rf"[\u0400-\u058f\u03ac-\u03af\u03cc-\u03ce](?<![{alike}])")


_patterns = cache(_Patterns)


def to_latin(text: str) -> tuple[str, int]:
    """The text with words that only look Latin made so, and how many of them mixed alphabets."""
    if not _IN_USE_LETTER.search(text):
        return text, 0
    patterns, disguises = _patterns(), 0
    truly_foreign = patterns.foreign_letter.search(text) is not None
    if truly_foreign and not patterns.scripts_meet.search(text):
        return text, 0

    def rewrite(match: re.Match[str]) -> str:
        nonlocal disguises
        word = match[0]
        mixed = any(char.isascii() and char.isalpha() for char in word)
        disguises += mixed and len(word) > 3 and not truly_foreign
        return word.translate(patterns.to_latin) if mixed or not truly_foreign else word

    return patterns.suspect_word.sub(rewrite, text), disguises
