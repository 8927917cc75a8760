"""One field's value, in the spellings that programs and people use. Each reader raises ValueError."""

import re
from functools import lru_cache

from sdml.post import Kind, Label

LARGEST_INTEGER = 2**63 - 1  # SQLite's

_WHOLE = re.compile(r"\+?(?:(\d{1,3}(?:[,.'’\s]\d{3})+)(?:[.,]0{1,2})?|(\d+)(?:[.,]0+)?)")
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
    return re.sub(r"[\s_\-\ufeff]", "", str(name)).lower()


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
    if not (match := _WHOLE.fullmatch(str(value).strip())):
        raise ValueError
    number = int(re.sub(r"\D", "", match[1]) if match[1] else match[2])
    if number > LARGEST_INTEGER or (isinstance(value, float) and not value.is_integer()):
        raise ValueError
    return number


def signed(value: object) -> int:
    """The Community user's id is -1."""
    digits = str(value).strip()
    return -whole(digits[1:]) if digits.startswith(("-", "−")) else whole(value)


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
