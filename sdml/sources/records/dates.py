"""Dates in their many spellings, as UTC. One with no zone is taken to be in UTC already."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Literal

lazy from dateutil import parser

from sdml.sources.records import BadFileError

# "drop" gives no date where the order would decide it, for work that dates play no part in.
DateOrder = Literal["dmy", "mdy", "drop"]

# Eight or fourteen digits are a date without its separators.
_NUMBER = re.compile(r"(?!\d{8}$|\d{14}$)\d+(?:[.,]\d+)?")
_DAY_AND_MONTH = re.compile(r"(\d\d?)([/.-])(\d\d?)\2(?:\d{4}|\d\d)\b")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
_SPREADSHEET_DAYS = range(30_000, 80_000)  # 1982 to 2119; as Unix seconds they would all be one day of 1970
_MILLISECONDS_FROM = 1e11


class AmbiguousDateError(BadFileError):
    def __init__(self, where: str, date: str) -> None:
        super().__init__(
            f"{where}: the date {date!r} could start with the day or the month. "
            "Add --dates dmy or --dates mdy"
        )


class Dates:
    """Reads one file's dates. One such as 25/12/2024 settles the order of those after it."""

    def __init__(self, order: DateOrder | None = None) -> None:
        self.order = order

    def read(self, value: object, where: str) -> datetime | None:
        """
        >>> for date in ("2024-05-01T12:00+02:00", "1 May 2024 10:00 AM", 1714557600, "01.05.2024 10:00"):
        ...     assert str(Dates().read(date, "line 1")) == "2024-05-01 10:00:00+00:00"
        """
        text = str(value).strip()
        try:
            if _NUMBER.fullmatch(text):
                return _from_number(float(text.replace(",", ".")))
            with suppress(ValueError):
                return in_utc(datetime.fromisoformat(text.removesuffix(" UTC")))
            day_first = self._day_first(text, where)
            return None if day_first is None else in_utc(_from_words(text, day_first))
        except (ArithmeticError, OSError) as error:
            raise ValueError from error

    def _day_first(self, text: str, where: str) -> bool | None:
        if not (match := _DAY_AND_MONTH.search(text)) or re.match(r"\d{4}", text):
            return False
        first, second = int(match[1]), int(match[3])
        if max(first, second) > 12:
            shown: DateOrder = "dmy" if first > 12 else "mdy"
            self.order = self.order or shown
            if self.order not in (shown, "drop"):
                raise ValueError
            return first > 12
        if self.order in ("dmy", "mdy"):
            return self.order == "dmy"
        # Nobody who writes dots puts the month first.
        if match[2] == "." or first == second:
            return True
        if self.order is None:
            raise AmbiguousDateError(where, text[:40])
        return None


def in_utc(moment: datetime) -> datetime:
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def _from_number(number: float) -> datetime:
    if int(number) in _SPREADSHEET_DAYS:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    return datetime.fromtimestamp(number / 1000 if number >= _MILLISECONDS_FROM else number, UTC)


def _from_words(text: str, day_first: bool) -> datetime:
    # dateutil gives "GMT+2" the POSIX meaning, two hours west, which is not what people mean.
    text = re.sub(r"(?:GMT|UTC)(?=[+-]\d)", "", text[:100])
    # It also fills in what is missing, so a whole date is one that no default can change.
    moment, again = (
        parser.parse(text, default=default, dayfirst=day_first, tzinfos=_offset)
        for default in (datetime(2000, 1, 1, tzinfo=UTC), datetime(2004, 3, 3, tzinfo=UTC))
    )
    if moment != again:
        raise ValueError
    return moment


def _offset(name: str | None, seconds: int | None) -> int:
    if name and seconds is None:
        raise ValueError  # Names such as CST and IST each stand for several zones.
    return seconds or 0
