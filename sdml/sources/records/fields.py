"""Named values as a record: the same rules for a table's row, a JSON object and a row of a dump."""

import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from typing import Any

from msgspec.structs import replace

from sdml.errors import SdmlError
from sdml.post import Post
from sdml.report import Report, feedback_label
from sdml.sources.records import BadRecordError, JudgedRecord, Located, Record, checked, values
from sdml.sources.records.dates import DateOrder, Dates
from sdml.sources.stackexchange.links import parse_link

# Each field's names, squeezed. Where a record has two of them, the earlier one counts.
NAMES = {
    "site": "site host hostname sitedomain siteurl",
    "id": "id postid",
    "link": "link url postlink posturl",
    "kind": "kind posttypeid posttype",
    "question_id": "questionid parentid",
    "title": "title posttitle subject",
    "body": "body postbody bodyhtml html text content message",
    "author": "author username ownerdisplayname displayname",
    "author_id": "authorid owneruserid userid",
    "account_id": "accountid owneraccountid",
    "user_link": "userlink",
    "reputation": "reputation userreputation ownerreputation rep",
    "created_at": "createdat creationdate created date timestamp",
    "posted_at": "postcreationdate",
    "updated_at": "updatedat",
    "label": "label isspam spam class feedbacktype feedback",
    "labelled_by": "labelledby",
    "labelled_at": "labelledat",
    "is_tp": "istp",
    "is_fp": "isfp",
    "is_naa": "isnaa",
}
_FIELDS = {name: field for field, names in NAMES.items() for name in names.split()}
_USER_ID = re.compile(r"(?:/u/|/users/|\"id\":\s*)(\d{1,18})\b")


@lru_cache(maxsize=64)
def columns(names: tuple[str, ...]) -> dict[str, str]:
    """The field that each known name stands for.

    >>> columns(("Text", "Body", "Score", "Owner User Id"))
    {'body': 'Body', 'author_id': 'Owner User Id'}
    """
    given = {values.squeezed(name): name for name in names}
    found: dict[str, str] = {}
    for name, field in _FIELDS.items():
        if name in given:
            found.setdefault(field, given[name])
    return found


def is_known(name: str) -> bool:
    return values.squeezed(name) in _FIELDS


def has_text(names: Iterable[str]) -> bool:
    return not columns(tuple(names)).keys().isdisjoint(("title", "body"))


class RecordReader:
    """What one file's records are read with: the site for those that name none, and the order of dates."""

    def __init__(self, site: str | None = None, dates: DateOrder | None = None) -> None:
        self.site = site
        self.dates = Dates(dates)

    def record(self, named: Mapping[str, Any], where: str) -> Located:
        row = _Row(named, self.dates, where)
        try:
            return where, self._record(row)
        except BadRecordError as error:
            return error.at(where)

    def _record(self, row: _Row) -> Record:
        post = checked(self._post(row))
        if not row.is_report:
            who = row.read("labelled_by", values.text) if post.label else None
            return JudgedRecord(post, who, row.date("labelled_at")) if who else post
        tp, fp, naa = (bool(row.read(flag, values.truth)) for flag in ("is_tp", "is_fp", "is_naa"))
        label = feedback_label(tp=tp, fp=fp, naa=naa)
        reported, updated = row.date("created_at"), row.date("updated_at")
        return Report(
            post=replace(post, label=label),
            id=row.read("id", values.whole) or 0,
            reported_at=int(reported.timestamp()) if reported else 0,
            updated_at=int(updated.timestamp()) if updated else None,
            conflict=tp and label is None,
        )

    def _post(self, row: _Row) -> Post:
        kind = row.read("kind", values.kind)
        site = row.read("site", lambda site: values.host(values.text(site))) or self.site
        # Beside metasmoke's columns `id` is the report's, so only the link says which post it is.
        number = None if row.is_report else row.read("id", values.whole)
        if address := row.read("link", values.text):
            # Posts from other forums have links too, which say nothing here.
            with suppress(SdmlError):
                link = parse_link(address)
                site, number, kind = link.site, link.id, link.kind or kind
        author_id = row.read("author_id", values.signed)
        if author_id is None and (user := _USER_ID.search(row.read("user_link", values.text) or "")):
            author_id = int(user[1])
        return Post(
            site=site,
            id=number,
            kind=kind or "question",
            question_id=row.read("question_id", values.whole),
            title=row.text("title"),
            body=row.text("body"),
            author=row.text("author"),
            author_id=author_id,
            account_id=row.read("account_id", values.signed),
            reputation=row.read("reputation", values.amount),
            created_at=row.date("posted_at") or row.date("created_at"),
            label=None if row.is_report else row.read("label", values.label),
        )


class _Row:
    def __init__(self, named: Mapping[str, Any], dates: Dates, where: str) -> None:
        self._values = {field: named[name] for field, name in columns(tuple(named)).items()}
        self._dates, self._where = dates, where
        self.is_report = "is_tp" in self._values or "is_fp" in self._values

    def read[T](self, field: str, convert: Callable[[object], T]) -> T | None:
        return None if values.is_blank(self._values.get(field)) else self._convert(field, convert)

    def text(self, field: str) -> str | None:
        """Unlike a number, text may well say "None" or "-"."""
        value = self._values.get(field)
        return None if value is None or value != value else self._convert(field, values.text)

    def date(self, field: str) -> datetime | None:
        # MySQL's way to say that it has no date.
        if str(self._values.get(field)).startswith("0000-00-00"):
            return None
        return self.read(field, lambda value: self._dates.read(value, self._where))

    def _convert[T](self, field: str, convert: Callable[[object], T]) -> T:
        try:
            return convert(self._values[field])
        except ValueError:
            raise BadRecordError(f"unreadable {field}", ascii(self._values[field])[:50]) from None
