"""One key for a phone number, however it is written."""

import re
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

lazy import phonenumbers

from sdml.text.folding import fold
from sdml.text.patterns import lazy

FEWEST_DIGITS, MOST_DIGITS = 7, 15
# No two numbers in use share their last ten digits by more than chance, and these survive any prefix.
KEY_DIGITS = 10

_AS_DIGITS = str.maketrans("oils", "0115")
_BETWEEN = r"[\W_]{1,6}"
# A group has a digit, as in "8oo", or else is tied to the next, as in "833-sss-0147".
_GROUP = (
    r"(?:[oils]{0,3}+[0-9](?:[oils]*+[0-9])*+(?:[oils]{1,3}+(?![a-z]))?|[oils]{1,4}+(?=[^\w\s]{1,3}[0-9]))"
)
_GROUPS = lazy(_GROUP)
# In lower-case text, a stretch of digits and separators that is long enough to hold a number.
DIGIT_RUN = lazy(
    rf"[0-9](?=(?:[\W_]{{0,6}}+[0-9oils]){{{FEWEST_DIGITS - 1}}})"
    rf"(?:[oils]*+[0-9])*+(?:[oils]{{1,3}}+(?![a-z]))?(?:{_BETWEEN}+{_GROUP})*+\|?"
)
_DIGIT_NAMES = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_DIGIT_NAME = lazy(rf"\b(?:{'|'.join(_DIGIT_NAMES)})\b")
_PREFIX = lazy(r"(?:00|011)?(?:[1-9][0-9]{0,2})?0?")


class DigitGroup(NamedTuple):
    digits: str
    start: int
    end: int


def phone_key(typed: str) -> str | None:
    """A number without its country and trunk prefixes, cut to its last ten digits. None if it is no number.

    >>> phone_key("+33 6 12 34 56 78"), phone_key("06 12 34 56 78"), phone_key("l-8OO-555-0|99")
    ('612345678', '612345678', '8005550199')
    """
    text = _read_bars(fold(typed))
    digits = re.sub(r"[\W_]", "", text).translate(_AS_DIGITS)
    if not (digits.isascii() and digits.isdigit() and FEWEST_DIGITS <= len(digits) <= MOST_DIGITS + 2):
        return None
    if sum(map(str.isdigit, text)) < len(digits) / 2:
        return None
    return digits_key(digits, international="+" in re.split("[0-9]", text, maxsplit=1)[0])


def digits_key(digits: str, *, international: bool = False) -> str:
    international = international or digits.startswith("00")
    # A long number may have a country code and no plus, unless it is one of North America's or China's.
    if international or (len(digits) > KEY_DIGITS and digits[0] not in "01"):
        number = abroad(digits.lstrip("0"))
        if number and (international or number.valid):
            digits = number.national
    return digits[-KEY_DIGITS:].lstrip("0")


class Dialled(NamedTuple):
    country: int
    national: str
    valid: bool  # or else only of a length that its country uses


@lru_cache(maxsize=10_000)
def abroad(digits: str) -> Dialled | None:
    """The number that these digits reach after a plus, if there can be one."""
    try:
        number = phonenumbers.parse(f"+{digits}")
    except phonenumbers.NumberParseException:
        return None
    if phonenumbers.is_possible_number_with_reason(number) != phonenumbers.ValidationResult.IS_POSSIBLE:
        return None
    return Dialled(
        number.country_code or 0, str(number.national_number), phonenumbers.is_valid_number(number)
    )


def groups_of(run: re.Match[str]) -> list[DigitGroup]:
    """The groups of digits in a DIGIT_RUN, with their places in the text."""
    start = run.start()
    groups = _GROUPS.finditer(_read_bars(run[0]))
    return [
        DigitGroup(each[0].translate(_AS_DIGITS), start + each.start(), start + each.end()) for each in groups
    ]


def _read_bars(run: str) -> str:
    """A bar stands for a 1 where the number would be short without it, and otherwise parts two groups."""
    if (
        "|" in run
        and "||" not in run
        and " |" not in run
        and len(re.sub(r"[^\w|]", "", run)) <= KEY_DIGITS + 1
    ):
        return run.replace("|", "1")
    return run


def numbers_in(text: str) -> set[str]:
    """The key of every number that unmasked text might hold, whether or not it looks like a phone's.

    >>> "612345678" in numbers_in("Call 0033/6/12/34/56/78 24/7")
    True
    """
    keys = set()
    text = _DIGIT_NAME.sub(lambda name: str(_DIGIT_NAMES.index(name[0])), text.lower())
    readings = {text, text.replace("|", "1")}
    for run in chain.from_iterable(map(DIGIT_RUN.finditer, readings)):
        digits, starts = "", [0]
        for group in groups_of(run):
            starts = [*starts[-KEY_DIGITS:], len(digits)]
            digits += group.digits
            for first in range(max(len(digits) - KEY_DIGITS, 0), len(digits) - FEWEST_DIGITS + 1):
                # A number starts with a group, or after a prefix that does.
                start = max(start for start in starts if start <= first)
                if start == first or _PREFIX.fullmatch(digits, start, first):
                    keys.add(digits[first:])
    return keys
