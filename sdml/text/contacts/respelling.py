"""Addresses whose dots and at signs are spelled out or spaced apart, as in "name [at] shop dot com"."""

import re
from bisect import bisect_left

from sdml.text.patterns import lazy

_MAIL_PROVIDERS = "gmail|googlemail|yahoo|ymail|hotmail|outlook|aol|icloud|protonmail|proton|yandex|gmx|zoho"
HINT = (
    r"[\[({<] ?(?:\.|dot|at|@) ?[\])}>]| dot [a-z]|-dot-com|[a-z0-9](?: \. ?|\. )(?:com|org)\b"
    rf"|(?: at |@ | @)(?:{_MAIL_PROVIDERS})|@(?:{_MAIL_PROVIDERS})(?:[^.]|\. |$)"
)

_DOT = r"(?: ?[\[({<] ?(?:\.|dot) ?[\])}>] ?| dot | ?[.,] ?)"
_RESPELLED = lazy(
    r"(?<=[a-z0-9])(?:(?P<sure> ?[\[({<] ?(?:\.|dot) ?[\])}>] ?)"
    r"|(?P<dot> dot (?!net (?:project|core|framework|app|dev))|-dot-(?=com\b)"
    r"|(?: \. ?|\. )(?=(?-i:com|org)\b(?![.-]\w))(?<!\bthe \.)"
    r"|(?:(?<=@gmail)|(?<=@yahoo)|(?<=@hotmail)|(?<=@outlook))(?:[,.]? {1,3}|,)(?=com\b))"
    rf"| ?[\[({{<] ?(?:at|@) ?[\])}}>] ?"
    rf"|(?:(?<!look) at | @ ?|@ )(?=(?:{_MAIL_PROVIDERS}){_DOT}[a-z]{{2,3}}\b))"
    r"(?=[a-z0-9])",
    re.IGNORECASE,
)


class Respelled:
    """A text with those marks written plainly.

    >>> Respelled("name at gmail dot com, or shop[.]io").text
    'name@gmail.com, or shop.io'
    """

    def __init__(self, text: str) -> None:
        self.sure_dots: set[int] = set()  # nobody writes "[.]" but in an address
        self._places: list[int] = []
        self._removed = [0]
        self.text = _RESPELLED.sub(self._plain, text)

    def original(self, offset: int) -> int:
        """Where a place in the plain text is in the original."""
        return offset + self._removed[bisect_left(self._places, offset)]

    def _plain(self, mark: re.Match[str]) -> str:
        place = mark.start() - self._removed[-1]
        self._places.append(place)
        self._removed.append(self._removed[-1] + len(mark[0]) - 1)
        if mark["sure"]:
            self.sure_dots.add(place)
        return "." if mark["sure"] or mark["dot"] else "@"
