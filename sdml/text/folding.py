"""Undoing disguises: invisible characters, styled letters and look-alikes from other alphabets."""

import re
import unicodedata

from anyascii import anyascii

_LOOK_ALIKES = "аеорсухіјѕԁһӏԛԝкмтпгьАВЕКМНОРСТХУІЈЅοαειϲνρτυκχηωΑΒΕΖΗΙΚΜΝΟΡΤΥΧոսօ"
_LOOK_LIKE = "aeopcyxijsdhlqwkmtnrbABEKMHOPCTXYIJSoaeicvptukxnwABEZHIKMNOPTYXnuo"
_TO_LATIN = str.maketrans(_LOOK_ALIKES + "ɑɡɩ", _LOOK_LIKE + "agi")
_SUSPECT_WORD = re.compile(rf"\b[a-zA-Z0-9]*+[{_LOOK_ALIKES}][a-zA-Z0-9{_LOOK_ALIKES}]*+\b")
_LOOK_ALIKE = re.compile(f"[{_LOOK_ALIKES}]")
_SCRIPTS_MEET = re.compile(rf"[a-zA-Z](?:[{_LOOK_ALIKES}]|(?<=[{_LOOK_ALIKES}].))")
_TRUE_FOREIGN_LETTER = re.compile(rf"[\u0400-\u058f\u03ac-\u03af\u03cc-\u03ce](?<![{_LOOK_ALIKES}])")
_BLANK_LETTERS = "\u115f\u1160\u3164\uffa0\u2800\u034f\u17b4\u17b5"
# Stands for a removed character, and follows a restyled one, until they have been counted.
_MARK = "\uffff"
_MARKED_IN_A_WORD = re.compile(rf"[a-zA-Z0-9]{_MARK}++(?=[a-zA-Z0-9])")
# Russian's own letters have no other form, and skipping them saves a call for each word.
_NOT_ASCII = re.compile(r"[^\0-\x7fА-я][^\0-\x7fА-я]*")
_STYLES = ("MATHEMATICAL", "CIRCLED", "SQUARED", "SMALL CAPITAL", "REGIONAL INDICATOR", "PARENTHESIZED")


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
    if char in "ɑɡɩ":
        return char.translate(_TO_LATIN) + _MARK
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
    marked = _NOT_ASCII.sub(lambda run: run[0].translate(_PLAIN), unicodedata.normalize("NFC", text))
    text = marked.replace(_MARK, "")
    disguises = len(_MARKED_IN_A_WORD.findall(marked)) if len(text) < len(marked) else 0
    if text.isascii() or not _LOOK_ALIKE.search(text):
        return text, disguises
    truly_foreign = _TRUE_FOREIGN_LETTER.search(text) is not None
    if truly_foreign and not _SCRIPTS_MEET.search(text):
        return text, disguises

    def to_latin(match: re.Match[str]) -> str:
        nonlocal disguises
        word = match[0]
        mixed = any(char.isascii() and char.isalpha() for char in word)
        disguises += mixed and len(word) > 3 and not truly_foreign
        return word.translate(_TO_LATIN) if mixed or not truly_foreign else word

    return _SUSPECT_WORD.sub(to_latin, text), disguises


def fold(text: str) -> str:
    """The text in plain lower-case letters, as clues and list entries spell it."""
    return unmask(text)[0].lower()
