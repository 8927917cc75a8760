"""Running each search that a text's hints call for."""

import unicodedata
from collections.abc import Iterator
from itertools import islice

from msgspec.structs import replace

from sdml.text.contacts.addresses import mail_addresses, written_links
from sdml.text.contacts.handles import handles
from sdml.text.contacts.hints import DIGITS, HANDLE, LINK, MAIL, RESPELLED, hints_in
from sdml.text.contacts.numbers import phone_numbers
from sdml.text.contacts.respelling import Respelled
from sdml.text.folding import fold
from sdml.text.patterns import lazy
from sdml.text.scripts import UNSPACED
from sdml.text.urls.links import Link, parse_url

MOST_SPELLINGS = 3  # of one host
Placed = tuple[str, int]  # a contact, and where in the text it ends

_DOTTED = lazy(rf"(?<![^\W{UNSPACED}])(?<![.-])[^\W{UNSPACED}](?:[.-]{{0,2}}+[^\W{UNSPACED}])++")


def search(text: str, hints: list[int]) -> tuple[list[Link], list[Placed]]:
    """The links that unmasked text spells out, and its other contacts."""
    links = list(written_links(text)) if LINK in hints else []
    others: list[Placed] = []
    if MAIL in hints:
        others += mail_addresses(text.lower())
    if RESPELLED in hints and (plain := Respelled(text)).text != text:
        others += [(mail, plain.original(end)) for mail, end in mail_addresses(plain.text.lower())]
        known = {link.host for link in links}
        found = [link for link in written_links(plain.text, plain.sure_dots) if link.host not in known]
        links += [replace(link, end=plain.original(link.end), form="disguised") for link in found]
    if HANDLE in hints:
        others += handles(text.lower())
    if DIGITS in hints:
        others += phone_numbers(_without_links(text.lower(), links))
    return links, others


def possible_hosts(text: str) -> set[str]:
    """Every host that unmasked text may name, however doubtful.

    >>> sorted(possible_hosts("Quillo.Net, or quillo dot app"))
    ['quillo.app', 'quillo.net']
    """
    texts = {text, Respelled(text).text} if RESPELLED in hints_in(text) else {text}
    return {link.host for each in texts for link in written_links(each, doubtful=True)}


def as_written(links: list[Link], written: str) -> Iterator[Link]:
    """Give hosts back the letters that unmasking took: café.example and cafe.example have different owners.

    A host in look-alikes counts as a reader would type it and, after a scheme, also as it is written.
    """
    spellings: dict[str, dict[str, None]] = {}
    suspects = " ".join([word for word in written.split() if "." in word and not word.isascii()])
    for word in _DOTTED.findall(unicodedata.normalize("NFC", suspects)):
        if "." in word and not word.isascii():
            spellings.setdefault(fold(word), {})[word.lower()] = None
    plainly = set(_DOTTED.findall(written.lower())) if spellings else set()
    for link in links:
        words = list(islice(spellings.get(link.host, ()), MOST_SPELLINGS))
        for word in words:
            real = parse_url(word + link.path, None, link.end, link.form)
            if real and real.host != link.host and (_is_accented(word) or "://" in link.target):
                yield real
        if not words or link.host in plainly or not all(map(_is_accented, words)):
            yield link


def _is_accented(word: str) -> bool:
    letters = {char for char in word if not char.isascii()}
    return bool(letters) and all(
        "\xc0" <= char <= "\u024f" or "\u1e00" <= char <= "\u1eff" for char in letters
    )


def _without_links(text: str, links: list[Link]) -> str:
    """The text with its paths blanked out, since they are full of long numbers."""
    pieces, done = [], 0
    for link in links:
        start = link.end - len(link.path)
        if link.form == "bare" and start >= done:
            pieces += [text[done:start], "x" * (link.end - start)]
            done = link.end
    return "".join([*pieces, text[done:]])
