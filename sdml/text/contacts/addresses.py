"""Web and e-mail addresses that are written out in a text."""

import re
from collections.abc import Container, Iterator

from sdml.text.hosts import SECOND_LEVELS, is_ending, normal_host, registered_domain
from sdml.text.links import Link, parse_url
from sdml.text.markup import CODE_FOLLOWS
from sdml.text.patterns import lazy
from sdml.text.shared_hosts import is_shared

# Most endings are also words, attributes or file types, as in "user.name". These seldom are.
_SURE_ENDINGS = frozenset(["com", "org", "net", "biz", "edu", "gov", "xyz", "ru", "uk", "example", "рф"])
# These are too, but seldom in prose and after a long name.
_LIKELY = """info io co us ca au nz za de fr nl eu ch dk fi cz hu ro es br mx ua kz vn cn jp kr tw hk sg
    pk ng ke ae ir tv gg ly ai club online shop store site website tech vip casino bet icu xxx agency"""
_LIKELY_ENDINGS = frozenset(_LIKELY.split())
# These are English words, so only a name that is none will do.
_WORD_ENDINGS = frozenset(["in", "me", "live", "life", "top", "pro"])
_FILE_TYPES = frozenset(["py", "sh", "md", "rs", "pl", "pm", "so", "cc", "ps", "ml", "mk", "am", "ac", "zip",
                         "mov", "java", "tf", "cab", "pub", "app", "run", "data", "map", "save"])  # fmt: skip
# Libraries that are named like a domain, and words that come before "dot com".
_NO_NAMES = """asp vb ado json dot java javax system microsoft.asp c f ml the a an and or of in to for is my
    your this that with from on it as at by"""
_NOT_A_NAME = frozenset(_NO_NAMES.split())

_HINTED = "|".join(sorted(_SURE_ENDINGS | _LIKELY_ENDINGS | _WORD_ENDINGS))
LINK_HINT = rf"://|www\.|\.рф|[a-z0-9]\.(?:[a-z]{{2,}}/|(?:{_HINTED})(?:$|[^a-z0-9_(]))"
MAIL_HINT = r"@[a-z0-9-]+\.[a-z0-9]"

_PATH = r"(?::\d{1,5})?(?:[/?][^\s<>\"\x02]{0,2000})?"
# Each pattern starts with a literal, which lets the regex engine skip ahead.
_AFTER_SCHEME = lazy(rf"://(?:[^\s/@]{{1,64}}@)?(?:[\w%-]{{1,200}}+\.){{1,12}}[\w-]{{1,63}}+{_PATH}")
_ENDING = lazy(r"\.(?<=[a-z0-9а-яё]\.)(xn--[a-z0-9-]++|[a-z]{2,24}+|рф\b)(?![a-z0-9_(@=-]|\.[a-z0-9])")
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
                or _is_address(text, start, dot, position, in_code=dot > code, doubtful=doubtful)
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


def _is_address(text: str, start: int, dot: int, end: int, *, in_code: bool, doubtful: bool) -> bool:
    """Whether a name with a real ending and no scheme is meant as an address."""
    names, written_ending = text[start:dot].lower(), text[dot + 1 : end]
    ending, name = written_ending.lower(), names.rpartition(".")[2]
    has_path = text[end : end + 1] == "/"
    if names.startswith("www.") or (has_path and is_shared(f"{names}.{ending}")):
        return True
    if text[start - 1 : start] in ("/", "\\", "_", "$") or name in _NOT_A_NAME or ending in _FILE_TYPES:
        return False
    if names.startswith(("com.", "org.", "java.", "android.", "system.")):  # a package's name runs backwards
        return False
    if ending in ("com", "org", "example"):
        return (len(name) > 1 and ending != "example") or written_ending == "example"
    if name in SECOND_LEVELS:
        return len(ending) == 2 and "." in names
    # "Json.NET", "System.IO" and "the end.It" change case at the dot.
    if not written_ending.islower() and not (text[start:end].isupper() and len(name) > 5):
        return False
    if ending in _SURE_ENDINGS or doubtful:
        return len(name) > 2
    if in_code or len(name) < 4 or name.isdigit():
        return False
    return (
        has_path or ending in _LIKELY_ENDINGS or (ending in _WORD_ENDINGS and (len(name) > 13 or "-" in name))
    )
