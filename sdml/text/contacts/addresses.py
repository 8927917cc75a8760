"""Web and e-mail addresses that are written out in a text."""

import re
from collections.abc import Container, Iterator

from sdml.text.contacts.bare_hosts import HINTED_ENDINGS, is_address
from sdml.text.markup import CODE_FOLLOWS
from sdml.text.patterns import lazy
from sdml.text.urls.hosts import is_ending, normal_host, registered_domain
from sdml.text.urls.links import Link, parse_url

LINK_HINT = rf"://|www\.|\.рф|[a-z0-9]\.(?:[a-z]{{2,}}/|com[_(]|(?:{HINTED_ENDINGS})(?:$|[^a-z0-9_(]))"
MAIL_HINT = r"@[a-z0-9-]+\.[a-z0-9]"

_PATH = r"(?::\d{1,5})?(?:[/?][^\s<>\"\x02]{0,2000})?"
# Each pattern starts with a literal, which lets the regex engine skip ahead.
_AFTER_SCHEME = lazy(rf"://(?:[^\s/@]{{1,64}}@)?(?:[\w%-]{{1,200}}+\.){{1,12}}[\w-]{{1,63}}+{_PATH}")
_ENDING = lazy(r"\.(?<=[a-z0-9а-яё]\.)(xn--[a-z0-9-]++|[a-z]{2,24}+|рф\b)(?![a-z0-9@=-]|[._][a-z0-9])")
_AFTER_HOST = lazy(_PATH)
# These two are matched against the text before a place, backwards.
_NAMES_BEFORE = lazy(r"(?:[a-z0-9-]{1,63}+|[а-яё][а-яё0-9-]{0,62}+)(?:\.[a-z0-9-]{1,63}+){0,8}+")
_MAILBOX_BEFORE = lazy(r"[a-z0-9_.+-]{0,63}[a-z0-9]")
_SCHEME_BEFORE = lazy("[a-z]{0,8}")
_MAIL_HOST = lazy(r"@((?:[a-z0-9-]{1,63}+\.){1,5}[a-z][a-z0-9-]{1,23}+)(?![(_]|:[\w/~])")
_CLOSERS = ".,;:!?'*)]}"


def written_links(text: str, sure_dots: Container[int] = (), *, doubtful: bool = False) -> Iterator[Link]:
    """The addresses in a text. With `doubtful`, also those that may be something else, such as "name.in".

    >>> [link.host for link in written_links("See www.a.info, pills.in/x, setup.py and System.IO")]
    ['www.a.info', 'pills.in']
    """
    lower = text.lower()
    taken = []
    for url in _AFTER_SCHEME.finditer(lower):
        taken.append(url.span())
        start = url.start() - len(_before(_SCHEME_BEFORE, lower, url.start(), 8))
        target = text[url.start() + 1 : url.end()].rstrip(_CLOSERS)
        end = url.start() + 1 + len(target)
        if link := parse_url((text[start : url.start()] or "http") + ":" + target, None, end):
            yield link
    code = lower.find(CODE_FOLLOWS) % (len(lower) + 1)
    position = 0
    for stop, resume in [*taken, (len(lower), 0)]:
        while found := _ENDING.search(lower, position, stop):
            dot, position = found.start(), found.end(1)
            if not is_ending(found[1]):
                continue
            names = _before(_NAMES_BEFORE, lower, dot, 250).lstrip("-.")
            start = dot - len(names)
            if lower[start - 1 : start] != "@" and (
                dot in sure_dots
                or is_address(text, start, dot, position, in_code=dot > code, doubtful=doubtful)
            ):
                position += len(_match(_AFTER_HOST, lower[position : min(position + 2000, stop)]))
                target = text[start:position].rstrip(_CLOSERS)
                if link := parse_url(target, None, start + len(target)):
                    yield link
        position = resume


def mail_addresses(lower: str) -> Iterator[tuple[str, int]]:
    """Each e-mail address in lower-case text as a contact, and where it ends."""
    for match in _MAIL_HOST.finditer(lower):
        mailbox = _before(_MAILBOX_BEFORE, lower, match.start(), 64)
        start = match.start() - len(mailbox)
        is_login = mailbox in ("", "git", "root") or lower[start - 1 : start] == "/"
        if not is_login and (host := normal_host(match[1])) and registered_domain(host):
            yield f"email:{mailbox}@{host}", match.end()


def _before(backwards: re.Pattern[str], text: str, end: int, most: int) -> str:
    return _match(backwards, text[max(end - most, 0) : end][::-1])[::-1]


def _match(pattern: re.Pattern[str], text: str) -> str:
    return found[0] if (found := pattern.match(text)) else ""
