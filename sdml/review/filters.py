"""Filters as an operator types them, in a form or as options."""

import re
import time
from dataclasses import replace
from datetime import UTC, datetime
from typing import get_args

import msgspec

from sdml.clock import DAY, HOUR, MINUTE
from sdml.errors import SdmlError
from sdml.store.state.posts.readings import contacts_for
from sdml.store.state.posts.search import Filter, Standing
from sdml.text.printable import printable
from sdml.text.urls.links import parse_url

LONGEST_FILTER = 200
_SECONDS = {"m": MINUTE, "h": HOUR, "d": DAY, "w": 7 * DAY}


def read_filter(
    standings: tuple[str, ...] = (),
    *,
    label: str = "",
    site: str = "",
    since: str = "",
    until: str = "",
    posted_since: str = "",
    posted_until: str = "",
    text: str = "",
    domain: str = "",
    contact: str = "",
    unreported: bool = False,
) -> Filter:
    if max(map(len, (site, text, domain, contact))) > LONGEST_FILTER:
        raise SdmlError(f"A filter may have at most {LONGEST_FILTER} characters.")
    fields = {
        "standings": standings,
        "label": label,
        "site": _host(site),
        "since": _moment(since),
        "until": _moment(until, end_of_day=True),
        "posted_since": _moment(posted_since),
        "posted_until": _moment(posted_until, end_of_day=True),
        "words": printable(text).strip(),
        "contacts": (printable(contact),) if contact else _contacts(domain),
        "unreported": unreported,
    }
    try:
        return msgspec.convert(fields, Filter)
    except msgspec.ValidationError:
        raise SdmlError(
            f"Filter by a verdict of sdml's ({', '.join(get_args(Standing))}) "
            "or by a label (spam, ham, other, none)."
        ) from None


def waiting(show: str = "", site: str = "") -> Filter:
    """The queue, or a part of it: "flags", "unsure", "unreported", or what Charcoal has "settled"."""
    standings = {"flags": ("spam",), "unreported": ("spam",), "unsure": ("unsure",)}.get(
        show, ("spam", "unsure")
    )
    wanted = read_filter(standings, label="none", site=site, unreported=show == "unreported")
    return replace(wanted, settled=show == "settled")


def _contacts(domain: str) -> tuple[str, ...]:
    """What a post with this domain holds. On a host that many share, a path narrows it to one account."""
    if not (typed := printable(domain).strip()):
        return ()
    link = parse_url(typed.rpartition("@")[2] if "/" not in typed else typed)
    if not link:
        raise SdmlError(f"'{typed[:60]}' is no domain. Give one such as pills.example, or search by text.")
    if link.path.strip("/") and not link.contact.startswith("domain:"):
        return (link.contact,)
    return contacts_for(link.host.removeprefix("www."))


def _host(text: str) -> str:
    """The host in a name or an address.

    >>> _host(" https://www.SuperUser.com/questions ")
    'superuser.com'
    """
    return printable(text).strip().lower().split("//", 1)[-1].partition("/")[0].removeprefix("www.")


def _moment(text: str, *, end_of_day: bool = False) -> float | None:
    """Unix seconds from an age, or from an ISO 8601 date or time, which is in UTC unless it says otherwise.

    >>> _moment("1970-01-02"), _moment("1970-01-02", end_of_day=True)
    (86400.0, 172800.0)
    """
    if not (text := text.strip()):
        return None
    if age := re.fullmatch(r"([0-9]{1,6})([mhdw])", text):
        return time.time() - int(age[1]) * _SECONDS[age[2]]
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise SdmlError(
            f"'{text[:40]}' is no date. Give one such as 2024-05-01, or an age such as 2h or 7d."
        ) from None
    whole_day = end_of_day and len(text) <= len("2024-05-01")
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() + whole_day * _SECONDS["d"]
