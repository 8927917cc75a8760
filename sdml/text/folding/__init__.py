"""Undoing disguises: invisible characters, styled letters and look-alikes from other alphabets."""

import unicodedata

lazy from anyascii import anyascii

from sdml.text.folding.look_alikes import latin_twin, to_latin
from sdml.text.patterns import lazy

_BLANK_LETTERS = "\u115f\u1160\u3164\uffa0\u2800\u034f\u17b4\u17b5"
# Stands for a removed character, and follows a restyled one, until they have been counted.
_MARK = "\uffff"
_MARKED_IN_A_WORD = lazy(rf"{_MARK}(?<=[a-zA-Z0-9].){_MARK}*+(?=[a-zA-Z0-9])")
# Russian's own letters have no other form.
_RUSSIAN = lazy("[А-я]+")
_ASCII = bytes(range(128))
# With more different characters to change than this, one pass over the text beats a pass for each.
_FEW = 30
_STYLES = ("MATHEMATICAL", "CIRCLED", "SQUARED", "SMALL CAPITAL", "REGIONAL INDICATOR", "PARENTHESIZED")
# No site is written in these, so their look-alikes are always disguises.
_BORROWED = ("CHEROKEE", "LISU", "CANADIAN SYLLABICS", "COPTIC", "TIFINAGH", "LATIN SMALL LETTER SCRIPT")


class _PlainForms(dict[int, str]):
    """Each character's plain form, worked out when it is first met."""

    def __missing__(self, code: int) -> str:
        self[code] = plain = _plain_form(chr(code))
        return plain


def _plain_form(char: str) -> str:
    category, name = unicodedata.category(char), unicodedata.name(char, "")
    if category in ("Cf", "Cs") or char in _BLANK_LETTERS or name.startswith("VARIATION"):
        return _MARK
    if name.startswith("COMBINING") and "KANA" not in name:
        return ""
    if category == "Nd" and not name.startswith("MATHEMATICAL"):
        return str(unicodedata.digit(char))
    if (name.startswith(_BORROWED) or char in "ɑɩ") and (
        twin := latin_twin(char) or latin_twin(char.upper())
    ):
        return (twin.lower() if char.islower() else twin) + _MARK
    plain = unicodedata.normalize("NFKC", char)
    if any(style in name for style in _STYLES) and category[0] in "LNS":
        letter = plain.strip("()") if plain != char else anyascii(char).strip("():")
        return (letter.lower() if "SMALL CAP" in name else letter) + _MARK if len(letter) == 1 else plain
    if name.startswith("LATIN") or category[0] == "P":
        return anyascii(char) or char
    return plain if len(plain) <= 3 else char


_PLAIN = _PlainForms()


def unmask(text: str) -> tuple[str, int]:
    r"""The text in plain letters with its case kept, and how many disguises that removed.

    >>> unmask("pi\u2062lls, 𝐟𝐚𝐭 and сrеam")
    ('pills, fat and cream', 4)
    >>> unmask("Этот сорт café")
    ('Этот сорт cafe', 0)
    """
    if text.isascii():
        return text, 0
    marked = unicodedata.normalize("NFC", text)
    others = marked.encode(errors="surrogatepass").translate(None, _ASCII).decode(errors="surrogatepass")
    changing = [char for char in set(_RUSSIAN.sub("", others)) if _PLAIN[ord(char)] != char]
    if len(changing) > _FEW:
        marked = marked.translate(_PLAIN)
    else:
        # A plain form may hold a character that itself changes, so the order must not vary from run to run.
        for char in sorted(changing):
            marked = marked.replace(char, _PLAIN[ord(char)])
    text, disguises = marked, 0
    if _MARK in marked:
        text, disguises = marked.replace(_MARK, ""), len(_MARKED_IN_A_WORD.findall(marked))
    if text.isascii():
        return text, disguises
    text, mixed = to_latin(text)
    return text, disguises + mixed


def fold(text: str) -> str:
    """The text in plain lower-case letters, as clues and list entries spell it."""
    return unmask(text)[0].lower()
