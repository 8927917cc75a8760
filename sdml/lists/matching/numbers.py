"""The entries of SmokeDetector's number lists, which are text and not regexes."""

import re
from unicodedata import digit, normalize

from sdml.text.phones import phone_key

_COMMENT = re.compile(r"\(\?#(.*)\)$")
_NOT_A_DIGIT = re.compile(r"[^0-9]+")
_NORTH_AMERICAN = re.compile(r"\W*(?:1\W*)?[2-9]\d\d\W+[2-9]\d\d\W+\d{4}\W*")
_LOOK_ALIKES = str.maketrans("OoIilSsB", "00111558")


def digits_of(text: str) -> str:
    return _NOT_A_DIGIT.sub("", text)


def digit_forms(entry: str) -> set[str]:
    """The runs of digits that an entry stands for.

    >>> sorted(digit_forms("(800) 555-0199")), digit_forms("800-555-0199(?#No NorAm)")
    (['18005550199', '8005550199'], {'8005550199'})
    """
    number, comment = [*_COMMENT.split(entry), ""][:2]
    plain = _undisguised(number)
    forms = {digits_of(number), digits_of(plain)}
    american = _NORTH_AMERICAN.fullmatch(plain) or "is noram" in comment.lower()
    if american and "no noram" not in comment.lower():
        national = digits_of(plain).removeprefix("1")
        forms |= {national, f"1{national}"}
    return {form for form in forms if 7 <= len(form) <= 20}


def national_key(entry: str) -> str:
    """The entry as a post's reading would give it, which is how a disguised number is found."""
    return "" if "no noram" in entry.lower() else phone_key(_COMMENT.sub("", entry)) or ""


def number_pattern(entry: str) -> str:
    """Between two digits may stand any punctuation and spaces, or one other character."""
    runs = (r"(?:[\W_]*+|\D)".join(form) for form in sorted(digit_forms(entry)))
    return rf"(?<!\d)(?:{'|'.join(runs)})(?!\d)"


def _undisguised(number: str) -> str:
    return "".join(str(digit(char, char)) for char in normalize("NFKC", number).translate(_LOOK_ALIKES))
