"""One field's value, in the spellings that programs and people use. Each reader raises ValueError."""

import re
from decimal import Decimal
from functools import lru_cache
from unicodedata import normalize

from sdml.post import Kind, Label

LARGEST_INTEGER = 2**63 - 1  # SQLite's

_WHOLE = re.compile(r"\+?(?:(\d{1,3}(?:[,.'’\s]\d{3})+)(?:[.,]0{1,2})?|(\d+)(?:[.,]0+)?)")
_POWER = re.compile(r"\d(?:[.,]\d+)?[eE]\+?\d\d?")
_HOST = re.compile(r"(?:https?:)?(?://)?(?:www\.)?([^/]+)/?")
_SURROGATE = re.compile("[\ud800-\udfff]")
_YES = {"true", "t", "yes", "y", "1", "1.0", "x", "\x01"}
_NO = {"false", "f", "no", "n", "0", "0.0", "\x00"}
_SPAM = _YES | {"spam", "tp", "tpu", "truepositive"}
_HAM = _NO | {"ham", "fp", "fpu", "naa", "falsepositive", "notspam", "nonspam", "ok", "legit", "legitimate"}
_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("question", "q", "1", "1.0"), "question"),
    **dict.fromkeys(("answer", "a", "2", "2.0"), "answer"),
}


def is_blank(value: object) -> bool:
    """Whether this is one of the ways in which tables say that a value is missing."""
    if isinstance(value, str):
        return value.strip().lower() in {"", "null", "\\n", "n/a", "#n/a", "na", "nan", "none", "-"}
    return value is None or value != value


def squeezed(name: object) -> str:
    """A name without its letter case and separators.

    >>> squeezed(" Created_At"), squeezed("tpu-")
    ('createdat', 'tpu')
    """
    return re.sub(r"[\s_\-\ufeff\u200b]|[.:?]$", "", normalize("NFKC", str(name)[:100])).lower()


def text(value: object) -> str:
    """Text that can be stored. Half of a surrogate pair, as a cut emoji leaves, becomes U+FFFD."""
    if isinstance(value, dict | list | bool):
        raise ValueError
    string = str(value)
    return string if string.isascii() else _SURROGATE.sub("\ufffd", string)


def whole(value: object) -> int:
    """A count or an id. As these have no fractions, a mark before three digits groups thousands.

    >>> whole("1,234"), whole("1.234"), whole("12.0")
    (1234, 1234, 12)
    """
    digits = str(value).strip()
    if isinstance(value, float) or _POWER.fullmatch(digits):
        exact = Decimal(digits.replace(",", "."))
        # A spreadsheet's 1.23E+07 has lost digits of an id, while 1.234E+03 has them all.
        if not exact.is_finite() or exact != int(exact) or int(exact.as_tuple().exponent) > 0:
            raise ValueError
        digits = str(int(exact))
    if not (match := _WHOLE.fullmatch(digits)):
        raise ValueError
    if (number := int(re.sub(r"\D", "", match[1]) if match[1] else match[2])) > LARGEST_INTEGER:
        raise ValueError
    return number


def signed(value: object) -> int:
    """The Community user's id is -1."""
    digits = str(value).strip()
    return -whole(digits[1:]) if digits.startswith(("-", "−")) else whole(value)


def amount(value: object) -> int:
    """A number whose last digits do not matter, so that a spreadsheet may have rounded it."""
    digits = str(value).strip()
    return signed(round(float(digits.replace(",", "."))) if _POWER.fullmatch(digits) else value)


def truth(value: object) -> bool:
    if (word := squeezed(value)) not in _YES and word not in _NO:
        raise ValueError
    return word in _YES


def label(value: object) -> Label:
    # In some data sets -1 is ham, and in others it is "unknown".
    if ((word := squeezed(value)) not in _SPAM and word not in _HAM) or str(value).strip().startswith("-"):
        raise ValueError
    return "spam" if word in _SPAM else "ham"


def kind(value: object) -> Kind:
    if (word := squeezed(value)) not in _KINDS:
        raise ValueError
    return _KINDS[word]


@lru_cache(maxsize=1024)
def host(value: str) -> str:
    """
    >>> host(" https://SuperUser.com/")
    'superuser.com'
    """
    match = _HOST.fullmatch(value.strip().lower())
    if not match or not match[1].isprintable() or len(match[1]) > 253:
        raise ValueError
    return match[1]
