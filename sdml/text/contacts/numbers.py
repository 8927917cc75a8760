"""Telling a phone number from the other digits in a text."""

from collections.abc import Iterator

from sdml.text.markup import CODE_FOLLOWS
from sdml.text.patterns import lazy
from sdml.text.phones import DIGIT_RUN, MOST_DIGITS, DigitGroup, abroad, digits_key, groups_of

_GAP, _DIGIT = "[^a-z0-9]", "[0-9oils|]"
_TOLL_FREE_CODE = "8(?:00|33|44|55|66|77|88)"
# Numbers whose shape may be enough: international, North American, toll-free, national, and mobile.
_SHAPES = (
    rf"(?:\+{_GAP}{{0,3}}|00)[1-9](?:{_GAP}{{0,6}}{_DIGIT}){{7,14}}",
    rf"[2-9]{_DIGIT}{{2}}{_GAP}{{1,9}}{_DIGIT}{{3}}{_GAP}{{1,9}}{_DIGIT}{{4}}",
    rf"[01]?8(?:{_GAP}{{0,3}}[03-8o]){{2}}(?:{_GAP}{{0,6}}{_DIGIT}){{7}}",
    r"0[1-9](?:[-. ]?[0-9]){8,11}",
    r"(?:1[2-9]|(?:91)?[6-9])[0-9]{9}",
    r"[6-9][0-9]{4}[- ][0-9]{5}|1[3-9][0-9](?:[- ][0-9]{4}){2}|[0-9]{3}\)?[- ][0-9]{3}(?:[- ][0-9]{2}){2}",
)
# How some countries group the digits of a number that is dialled within them, and each one's code.
_GROUPINGS = {(3, 4, 4): "86", (5, 5): "91", (1, 3, 3, 2, 2): "7", (2, 2, 2, 2, 2): "33"}
SHAPE_HINT = rf"(?:^|[^0-9])(?:{'|'.join(_SHAPES)})(?:$|[^0-9])"
DIGITS_HINT = rf"[0-9](?:{_GAP}*{_DIGIT}){{6}}{_GAP}*[0-9]"
# Any other number needs a word beside it that says so.
CUE = (
    r"\b(?:call|phone|telephone|contact|tel|mobile|mob|dial|toll|helpline|hotline|whats ?app?|viber"
    r"|sms|customer (?:care|service|support)|hubungi"
    r"|te?lp|zalo|telefono?|(?:my|our) number)\b|\b(?:wa|cell|ph) ?[:.]? ?[+(0]|电话|電話|手机|тел|☎|📞|📱"
)

_SHAPE, _CUE = lazy(SHAPE_HINT), lazy(CUE)
_TOLL_FREE = lazy(rf"1?{_TOLL_FREE_CODE}[2-9]\d{{6}}|0{_TOLL_FREE_CODE}\d{{7}}")
_NOT_DIALLED = lazy(
    r"\d\.\d{8}|\d:\d\d:\d\d|\b(?:19|20)\d\d([-/.])[01]?\d\1[0-3]?\d\b|\b[0-3]?\d([-/.])[0-3]?\d\2(?:19|20)\d\d\b"
    r"|(?<![\d.])\d{1,3}(?:\.\d{1,3}){3}\b(?!\.\d)|\b\d{1,3}(?:,\d{3}){2,}\b"
)
_PART_OF_A_CODE = lazy(r"(?:\d[a-f]+|\b0x[a-f]*|\w[/=]|\d\.|[0-9a-f]{4}-)\Z")
_INTEGER_LIMITS = {str(2**bits - less) for bits in (31, 32) for less in (0, 1)}
_NAMES_A_CODE = lazy(r"(?:\b(?:isbn|issn|doi|id|error|code|value|serial|is|of|to|than)\b|[$=])[^a-z]*\Z")
# A plus that follows a term, as in "(1 + 2) + 3", adds.
_PLUS = lazy(r"(?<![0-9+})\]])(?:(?<![0-9})\]] )|(?=\+\d))\+[^\w\n]{0,3}\Z")
_FORMULA_OR_TABLE = lazy(r"[\^:,$]| = |[{*+] ?\d\b.*[{*+] ?\d\b|   ")


def phone_numbers(lower: str) -> Iterator[tuple[str, int]]:
    """Each phone number in lower-case text as a contact, and where it ends.

    >>> [contact for contact, _ in phone_numbers("+65 6123 4567 24/7, 1/833/555/0147, error 2147483647")]
    ['phone:61234567', 'phone:8335550147']
    """
    for run in DIGIT_RUN.finditer(lower):
        start, end = run.span()
        if not (_SHAPE.search(lower, max(start - 5, 0), end + 1) or _is_cued(lower, start, end)):
            continue
        groups = groups_of(run)
        first, fresh = 0, True
        while first < len(groups):
            found = _number_at(lower, groups[first : first + MOST_DIGITS + 1], fresh)
            if found:
                first += found[1]
                yield f"phone:{found[0]}", groups[first - 1].end
            else:
                first += 1
            fresh = found is not None


def _number_at(text: str, groups: list[DigitGroup], fresh: bool) -> tuple[str, int] | None:
    """The key of a number that starts with the first group, and how many groups it takes.

    `fresh` says that no other digits lead up to it, as they do in the middle of a table.
    """
    start = groups[0].start
    before = text[max(start - 8, 0) : start]
    plus = "+" in before and _PLUS.search(before) is not None and groups[0].digits[0] != "0"
    if not (fresh or plus or groups[0].digits.lstrip("1").startswith("8")):
        return None
    digits, best, best_rank = "", None, 0
    for count, group in enumerate(groups, 1):
        digits += group.digits
        if len(digits) > MOST_DIGITS:
            break
        if len(digits) < 8 or len(set(digits)) < 3 or digits in _INTEGER_LIMITS:
            continue
        shape = [len(each.digits) for each in groups[:count]]
        left = sum(len(each.digits) for each in groups[count : count + 5])
        if _TOLL_FREE.fullmatch(digits) and (fresh or shape[-3:] == [3, 3, 4]):
            is_sure = count > 1 or len(digits) > 10 or _is_cued(text, start, group.end)
            rank = 3 if is_sure else _is_national(digits, shape, text, start, group.end)
        elif plus:
            rank = _rank_abroad(digits, shape, text, start, group.end)
        else:
            rank = _rank_at_home(digits, shape, text, start, group.end, left) if fresh else 0
        # Of two readings that are as good, the longer one wins only if it takes the whole run.
        if rank > best_rank or (rank and rank == best_rank and not left and shape[-1] > 1):
            best, best_rank = (digits, count), rank
    if not best:
        return None
    end = groups[best[1] - 1].end
    if _NOT_DIALLED.search(text, start, end + 3) and not (best_rank > 1 and best[1] > (2 if plus else 5)):
        return None
    if best_rank < 3 and _FORMULA_OR_TABLE.search(text, start, end):
        return None
    if not plus and (best[1] == 1 or best_rank == 1) and _PART_OF_A_CODE.search(before):
        return None
    in_full = None if plus else _with_country(best[0], [len(each.digits) for each in groups[: best[1]]])
    return digits_key(in_full or best[0], international=plus or bool(in_full)), best[1]


def _rank_abroad(digits: str, shape: list[int], text: str, start: int, end: int) -> int:
    if not (number := abroad(digits)):
        return 0
    if number.valid:
        return 2
    is_decimal = len(shape) == 2 and "." in text[start:end]
    return (shape[0] == len(str(number.country)) and not is_decimal) or _is_cued(text, start, end)


def _rank_at_home(digits: str, shape: list[int], text: str, start: int, end: int, left: int) -> int:
    if shape in ([3, 3, 4], [1, 3, 3, 4]) and digits[:-10] in ("", "1"):
        spaced = text.count(" ", start, end) >= 2 and text[start:end].replace(" ", "").isdigit()
        if not (spaced and left > 4) and _is_valid("1" + digits[-10:]):
            return 2
    dials_out = digits.startswith("00") and shape[0] > 3
    if dials_out or (shape in ([2, 10], [12]) and digits.startswith("91")):
        number = abroad(digits.lstrip("0"))
        if number and number.valid and len(number.national) > 7:
            return 2
    if not left and _is_national(digits, shape, text, start, end):
        return 1
    fits = 9 <= len(digits) <= 13 or shape == [4, 4]
    return fits and (not left or len(digits) > 9) and left not in (1, 2) and _is_cued(text, start, end)


def _is_national(digits: str, shape: list[int], text: str, start: int, end: int) -> bool:
    """Whether prose gives a number as it is dialled within a country: after a 0, or in its usual groups."""
    if text.rfind(CODE_FOLLOWS, 0, start) >= 0 or _NAMES_A_CODE.search(text, max(start - 25, 0), start):
        return False
    if text[end : end + 1].isalpha() or len(set(digits)) < 5 or "1234567" in digits:
        return False
    if _with_country(digits, shape):
        return True
    if digits[0] == "0":
        return (
            digits[1] != "0"
            and 10 <= len(digits) <= 13
            and min(shape) > 2
            and text[start:end].count(".") != 1
        )
    if shape == [11] and digits[0] == "1":
        return _is_valid(digits) or _is_valid("86" + digits)
    return shape == [10] and digits[0] in "789"


def _with_country(digits: str, shape: list[int]) -> str | None:
    country = _GROUPINGS.get(tuple(shape))
    return country + digits if country and _is_valid(country + digits) else None


def _is_valid(digits: str) -> bool:
    return (number := abroad(digits)) is not None and number.valid


def _is_cued(text: str, start: int, end: int) -> bool:
    return _CUE.search(text, max(start - 40, 0), end + 25) is not None
