"""The ways a post offers to reach someone: domains, phone numbers, e-mail addresses and handles."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache

import re2
from publicsuffixlist import PublicSuffixList

from sdml.post import Post
from sdml.text.folding import unmask
from sdml.text.markup import read_body

# Each pattern starts with a literal or a small set, which lets the regex engine skip ahead.
_URL_HOST = re.compile(r"://(?:[^\s/@]{1,64}@)?([\w-]{1,63}(?:\.[\w-]{1,63}){1,8})")
# Without a scheme, only endings that are rare as file types or attributes in code count.
_ENDINGS = "com|net|org|biz|xyz|club|online|shop|ru|us|example|co"
_BARE_ENDING = re.compile(rf"\.(?:com?\.[a-z]{{2}}|{_ENDINGS})(?![\w(-]|\.\w)")
_HOST_BEFORE = re.compile(r"(?<![\w.@-])(?:[\w-]{1,63}\.){0,4}[\w-]{3,63}\Z")
_MAIL_DOMAIN = re.compile(r"@([a-z0-9-]{1,63}(?:\.[a-z0-9-]{1,63}){0,3}\.[a-z]{2,8})\b")
_MAILBOX_BEFORE = re.compile(r"[\w.+-]{1,64}\Z")
_MESSENGERS = "whatsapp|telegram|skype|wechat|viber|icq|qq"
_HANDLE = re.compile(
    rf"(?:(?<![a-z0-9])(?:(?P<short>t|wa)\.me/|(?P<app>{_MESSENGERS}))|微信)"
    r"(?(short)|(?: ?(?:id|me|us|at|on|number|no)){0,3} ?(?:[:=#] ?@?|@|(?=\+?\d{5})))"
    r"\+?(?P<name>[a-z0-9][a-z0-9_.]{3,30}[a-z0-9])"
)
_SEPARATOR = r"[-. ()~_*=+\[\]{},!]"
_DIGIT_RUN = re.compile(rf"[0-9](?:{_SEPARATOR}{{0,3}}+[0-9oil|]){{9,}}+")
_DIGITS = str.maketrans("oil|", "0111")
_TOLL_FREE = re.compile(r"[01]?8(00|33|44|55|66|77|88)[2-9]\d{6}")
_DIALLED = re.compile(r"(\d[-. ])?\(?[2-9]\d\d[-. )]{1,2}\d{3}[-. ]\d{4}")
_TIME_OR_FRACTION = re.compile(r"\d\.\d{8}|\d:\d\d:\d\d|\b(19|20)\d\d-[01]\d-[0-3]\d")
_IN_A_CODE = re.compile(r"\d[a-f]+\Z|/id\Z")
_CALL_WORDS = re.compile(r"\b(call|phone|contact|tel|mobile|dial|toll|helpline|whatsapp|viber)\b|电话")


def contacts_of(post: Post) -> list[str]:
    """The contacts in a post's own title and its body.

    >>> contacts_of(Post(title="Call l-8OO-555-0|99", body='<a href="//x.pills.example/buy">now</a>'))
    ['domain:pills.example', 'phone:8005550199']
    """
    return sorted(find_contacts(unmask(f"{post.own_title}\n{read_body(post.body or '').text}")[0]))


def find_contacts(text: str) -> set[str]:
    """The contacts in unmasked text, each as `kind:value`."""
    text = text.lower()
    found: set[str] = set()
    for finder in _hints().Match(text.encode(errors="replace")) or ():
        found.update(_FINDERS[finder][1](text))
    return found


def hosts_in(text: str) -> list[str]:
    """The host names in lower-case text."""
    pieces = _URL_HOST.split(text)
    hosts, text = pieces[1::2], " ".join(pieces[::2])
    for ending in _BARE_ENDING.finditer(text):
        if name := _HOST_BEFORE.search(text, max(ending.start() - 80, 0), ending.start()):
            hosts.append(name[0] + ending[0])
    return hosts


@lru_cache(maxsize=50_000)
def registered_domain(host: str) -> str | None:
    """The part of a host name that one owner controls.

    >>> registered_domain("www.shop.co.uk"), registered_domain("pills.blogspot.com")
    ('shop.co.uk', 'pills.blogspot.com')
    """
    if host.rpartition(".")[2].isdigit():
        return None
    domain: str | None = _suffixes().privatesuffix(host)
    return domain


def phone_key(number: str) -> str:
    """A number's last ten digits, which stay the same with or without a country code."""
    return "".join(filter(str.isdigit, number.lower().translate(_DIGITS)))[-10:]


@cache
def _suffixes() -> PublicSuffixList:
    return PublicSuffixList()


@cache
def _hints() -> re2.Set:
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1  # match bytes, which is faster
    hints = re2.Set.SearchSet(options)
    for hint, _ in _FINDERS:
        hints.Add(hint.encode())
    hints.Compile()
    return hints


def _domains(text: str) -> Iterator[str]:
    domains = set(map(registered_domain, hosts_in(text))) - {None, "t.me", "wa.me"}  # those two give handles
    return (f"domain:{domain}" for domain in domains)


def _addresses(text: str) -> Iterator[str]:
    for match in _MAIL_DOMAIN.finditer(text):
        if mailbox := _MAILBOX_BEFORE.search(text, max(match.start() - 64, 0), match.start()):
            yield f"email:{mailbox[0]}{match[0]}"


def _handles(text: str) -> Iterator[str]:
    for match in _HANDLE.finditer(text):
        app = match["app"] or {"t": "telegram", "wa": "whatsapp"}.get(match["short"], "wechat")
        yield f"handle:{app}/{match['name']}"


def _phone_numbers(text: str) -> Iterator[str]:
    for match in _DIGIT_RUN.finditer(text):
        written, start, end = match[0], match.start(), match.end()
        if len(written) > 60:
            continue
        if text[end : end + 1].isalpha():
            # The run took the first letters of the next word, as in "555 0199 online".
            written = written.rstrip("oil").rstrip(" -")
        digits = "".join(filter(str.isdigit, written.translate(_DIGITS)))
        if not 10 <= len(digits) <= 13 or len(set(digits)) < 3:
            continue
        before, after = text[max(start - 40, 0) : start], text[start + len(written) : end + 25]
        if _TIME_OR_FRACTION.search(before[-12:] + written) or _IN_A_CODE.search(before[-8:]):
            continue
        international = before.rstrip("( ").endswith("+") and not before.rstrip("(+ ")[-1:].isdigit()
        if (
            (_TOLL_FREE.fullmatch(digits) and not (written.isdigit() and before.endswith(("/", "=", "."))))
            or (international and "." not in written and len(digits) > 10)
            or _DIALLED.fullmatch(written)
            or (_CALL_WORDS.search(f"{before} {after}") and not before.endswith(("/", "=", "_", "x")))
        ):
            yield f"phone:{digits[-10:]}"


# One quick pass for these hints spares most texts every finder.
_FINDERS = (
    (rf"://|\.(?:{_ENDINGS})\b", _domains),
    (r"@[a-z0-9-]+\.", _addresses),
    (rf"\b(?:[tw]a?\.me/|{_MESSENGERS})|微信", _handles),
    (rf"(?:^|[^0-9])[0-9](?:{_SEPARATOR}{{0,3}}[0-9oil|]){{9,14}}(?:[^0-9]|$)", _phone_numbers),
)
