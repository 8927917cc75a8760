"""A link: where it leads, and whom it lets a reader reach."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Literal
from urllib.parse import unquote

import msgspec

from sdml.text.contacts.bare_hosts import is_address
from sdml.text.phones import phone_key
from sdml.text.urls.hosts import normal_host, registered_domain
from sdml.text.urls.shared_hosts import identifying_start, shared_name, usual_path

Form = Literal["anchor", "image", "bare", "disguised", "redirect"]

LONGEST_PATH = 2000
MOST_REDIRECTS = 3

# As browsers do, take a backslash for a slash, and what stands before an @ for a user's name.
_URL = re.compile(
    r"(?:(?:[a-zA-Z][a-zA-Z+]*+:)?[/\\]{2,}+(?:[^/\\?#@]*+@)*+|(?i:https?):[/\\]?)?"
    r"([^/\\?#:]++)(?::\d*+)?(?![^/\\?#])([^#]*+)"
)
_REDIRECT = re.compile(r"(?i:https?://|(?<==)www\.|(?<=/amp/s/))[^&\s]++")
_NAMED = re.compile(r"[\s<(\[\"']*+(\S+?)[\s>)\]\"'.,:!]{0,9}")


class Link(msgspec.Struct, frozen=True, gc=False):
    target: str  # as written
    label: str | None  # only an anchor has one
    host: str
    domain: str
    path: str  # with its query
    contact: str
    end: int = 0  # in the field's text
    form: Form = "bare"


def parse_url(target: str, label: str | None = None, end: int = 0, form: Form = "bare") -> Link | None:
    """The link to an address, which needs no scheme. None if it leads to no public host.

    >>> parse_url("https://WWW.Pills.example/buy").contact, parse_url("bit.ly/Abc?x=1").contact
    ('domain:pills.example', 'link:bit.ly/abc')
    """
    url = _URL.match(target)
    if not url or not (place := _place(url[1])):
        return None
    host, domain, shared = place
    path = url[2][:LONGEST_PATH]
    if "%" in path:
        path = unquote(path)
    contact = shared and _contact_on(shared, identifying_start(usual_path(host, path)))
    return Link(target, label, host, domain, path, contact or f"domain:{domain}", end, form)


def may_redirect(path: str) -> bool:
    return "%" in path or ("." in path and ("://" in path or "=www" in path or "/amp/s/" in path))


def redirects(link: Link, depth: int = MOST_REDIRECTS) -> Iterator[Link]:
    """The links that a link carries in its path.

    >>> [link.host for link in redirects(parse_url("google.com/url?q=https%3A%2F%2Fpills.example&sa=D"))]
    ['pills.example']
    """
    for target in _REDIRECT.findall(unquote(link.path)) if depth else ():
        if inner := parse_url(target, None, link.end, "redirect"):
            yield inner
            yield from redirects(inner, depth - 1)


def link_key(link: Link) -> str:
    """A link's host and path in one spelling, to compare with others.

    >>> link_key(parse_url("https://m.youtube.com/@Name/videos")), link_key(parse_url("www.a.example/B"))
    ('youtube.com/@name/videos', 'a.example/b')
    """
    if shared := shared_name(link.host):
        return shared + usual_path(link.host, link.path)
    return link.host.removeprefix("www.") + link.path.lower()


def chat_keys(links: Iterable[Link], contacts: Iterable[str]) -> Iterator[str]:
    """The keys of the usual links that open the same chats on Telegram and WhatsApp as these do.

    >>> list(chat_keys([], ["handle:telegram/name"]))
    ['t.me/name', 't.me/s/name']
    """
    for contact in contacts:
        if (name := contact.removeprefix("handle:telegram/")) != contact:
            yield from (f"t.me/{name}", f"t.me/s/{name}")
    for link in links:
        if link.contact.startswith("phone:"):
            number = re.sub(r"\D", "", identifying_start(usual_path(link.host, link.path)))
            yield from (f"wa.me/{number}", f"wa.me/+{number}", f"api.whatsapp.com/send?phone={number}")


def named_host(label: str, *, in_code: bool = False) -> str | None:
    """The host that a label spells out, if the label is an address and nothing else.

    >>> named_host("https://www.microsoft.com/drivers"), named_host("logger.info"), named_host("this page")
    ('www.microsoft.com', None, None)
    """
    word = _NAMED.fullmatch(label[:LONGEST_PATH]) if "." in label else None
    if not word or "@" in word[1] or not (link := parse_url(word[1])):
        return None
    end = len(re.split("[/?#:]", word[1], maxsplit=1)[0])
    dot = word[1].rfind(".", 0, end)
    # An ending that is longer than a country's may be a word, and so the name of a method or an attribute.
    in_code = in_code or len(word[1][dot + 1 : end]) > 2
    is_named = "://" in word[1] or is_address(word[1], 0, dot, end, in_code=in_code, doubtful=False)
    return link.host if is_named else None


@lru_cache(maxsize=50_000)
def _place(written: str) -> tuple[str, str, str | None] | None:
    host = normal_host(written)
    domain = host and registered_domain(host)
    return (host, domain, shared_name(host)) if host and domain else None


def _contact_on(host: str, start: str) -> str | None:
    if not start:
        return None
    if host == "t.me" and not start.startswith(("/+", "/joinchat")):
        return f"handle:telegram/{start.rpartition('/')[2].lstrip('@')}"
    if host in ("wa.me", "api.whatsapp.com") and (key := phone_key("+" + re.split("[/=]", start)[-1])):
        return f"phone:{key}"
    return f"link:{host}{start}"
