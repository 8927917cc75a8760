"""The links that a body's tags make, and their places in its text."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate
from operator import attrgetter

from msgspec.structs import replace

from sdml.text.contacts.addresses import mail_addresses
from sdml.text.contacts.search import Placed
from sdml.text.markup import TARGET, Target
from sdml.text.phones import phone_key
from sdml.text.urls.links import Link, parse_url


def with_targets(
    outline: str, targets: Sequence[Target], written: list[Link], others: list[Placed]
) -> tuple[str, list[Link], list[Placed]]:
    """Put the targets into the text. They were kept out so that they are neither unmasked nor searched."""
    pieces = outline.split(TARGET)
    links, direct = [], []
    end = 0
    for index, target in enumerate(targets[: len(pieces) - 1]):
        address, label = target.address, target.label
        if label is not None:
            pieces[index] += address
        end += len(pieces[index])
        if link := parse_url(address, label, end, "image" if label is None else "anchor"):
            links.append(link)
        else:
            direct += [(contact, end) for contact in _contacts_in(address)]
    if written or others:
        marks = [mark.start() for mark in re.finditer(TARGET, outline)]
        growth = [0, *accumulate(-1 if each.label is None else len(each.address) - 1 for each in targets)]
        others = [(contact, end + growth[bisect_left(marks, end)]) for contact, end in others]
        written = [replace(link, end=link.end + growth[bisect_left(marks, link.end)]) for link in written]
        links += _outside_labels(written, links)
    return "".join(pieces), links, others + direct


def _outside_labels(written: list[Link], tagged: list[Link]) -> list[Link]:
    """A label that names its own target is no second link."""
    kept = []
    for link in written:
        at = bisect_left(tagged, link.end, key=attrgetter("end"))
        anchor = tagged[at] if at < len(tagged) and tagged[at].domain == link.domain else None
        if not (anchor and anchor.label and link.end >= anchor.end - len(anchor.target) - len(anchor.label)):
            kept.append(link)
    return kept


def _contacts_in(address: str) -> Sequence[str]:
    scheme, _, rest = address.lower().partition(":")
    if scheme in ("tel", "sms", "callto") and (key := phone_key(rest)):
        return [f"phone:{key}"]
    return [mail for mail, _ in mail_addresses(rest.partition("?")[0])] if scheme == "mailto" else ()
