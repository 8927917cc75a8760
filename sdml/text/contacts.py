"""The ways a post offers to reach someone: domains, phone numbers, e-mail addresses and handles."""

import re
from functools import cache, lru_cache

from publicsuffixlist import PublicSuffixList

from sdml.post import Post
from sdml.text.folding import unmask
from sdml.text.markup import read_body

# Each pattern starts with a literal or a small set, which lets the regex engine skip ahead.
_URL_HOST = re.compile(r"://(?:[^\s/@]{1,64}@)?([\w-]{1,63}(?:\.[\w-]{1,63}){1,8})")
# Without a scheme, only endings that are rare as file types or attributes in code count.
_BARE_ENDING = re.compile(
    r"\.(?:com|net|org|biz|xyz|club|online|shop|ru|us|example|co(?:m?\.[a-z]{2})?)(?![\w(-]|\.\w)"
)
_HOST_BEFORE = re.compile(r"(?<![\w.@-])(?:[\w-]{1,63}\.){0,4}[\w-]{3,63}\Z")
_MAIL_DOMAIN = re.compile(r"@([a-z0-9-]{1,63}(?:\.[a-z0-9-]{1,63}){0,3}\.[a-z]{2,8})\b")
_MAILBOX_BEFORE = re.compile(r"[\w.+-]{1,64}\Z")
_MESSENGERS = ("whatsapp", "telegram", "skype", "wechat", "viber", "icq", "qq", "t.me/", "wa.me/", "微信")
_HANDLE = re.compile(
    r"(?:(?P<short>t|wa)\.me/|(?P<app>whatsapp|telegram|skype|wechat|viber|icq|qq|微信)"
    r"(?: ?(?:id|me|us|at|on|number|no))* ?(?:[:：=-]+ ?@?|@|(?=\+?\d)))\+?(?P<name>[a-z0-9][\w.]{3,30}\w)"
)
_DIGIT_RUN = re.compile(r"\d(?:[-. ()~_*=+\[\]{}]{0,3}+[\doil|]){6,}+")
_DIGITS = str.maketrans("oil|", "0111")
_TOLL_FREE = re.compile(r"[01]?8(00|33|44|55|66|77|88)[2-9]\d{6}")
_DIALLED = re.compile(r"(\d[-. ])?\(?[2-9]\d\d[-. )]{1,2}\d{3}[-. ]\d{4}")
_CALL_WORDS = re.compile(r"\b(call|phone|contact|tel|mobile|dial|toll|helpline|whatsapp|viber|baba)\b|电话")


def contacts_of(post: Post) -> list[str]:
    """The contacts in a post's own title and its body.

    >>> contacts_of(Post(title="Call l-8OO-555-0|99", body='<a href="//x.pills.example/buy">now</a>'))
    ['domain:pills.example', 'phone:8005550199']
    """
    return sorted(find_contacts(unmask(f"{post.own_title}\n{read_body(post.body or '').text}")[0]))


def find_contacts(text: str) -> set[str]:
    """The contacts in unmasked text, each as `kind:value`."""
    text = text.lower()
    found = {f"domain:{domain}" for host in hosts_in(text) if (domain := registered_domain(host))}
    found.update(f"phone:{number}" for number in _phone_numbers(text))
    for match in _MAIL_DOMAIN.finditer(text):
        if mailbox := _MAILBOX_BEFORE.search(text, max(match.start() - 64, 0), match.start()):
            found.add(f"email:{mailbox[0]}{match[0]}")
    if any(name in text for name in _MESSENGERS):
        for match in _HANDLE.finditer(text):
            app = {"t": "telegram", "wa": "whatsapp"}.get(match["short"], match["app"])
            found.add(f"handle:{app}/{match['name']}")
    return found


def hosts_in(text: str) -> list[str]:
    """The host names in lower-case text."""
    hosts: list[str] = _URL_HOST.findall(text)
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


def _phone_numbers(text: str) -> list[str]:
    numbers = []
    for match in _DIGIT_RUN.finditer(text):
        written, start, end = match[0], match.start(), match.end()
        if text[end : end + 1].isalpha():
            # The run took the first letters of the next word, as in "555 0199 online".
            written = written.rstrip("oil").rstrip(" -")
        digits = "".join(filter(str.isdigit, written.translate(_DIGITS)))
        if not 10 <= len(digits) <= 13 or len(set(digits)) < 3:
            continue
        before = text[max(start - 40, 0) : start]
        in_a_token = before[-1:] in ("/", "=", "#", "_", ".") and "tel" not in before[-8:]
        international = before.rstrip("( ").endswith("+") and not before.rstrip("(+ ")[-1:].isdigit()
        if (
            (_TOLL_FREE.fullmatch(digits) and (not written.isdigit() or not in_a_token))
            or (international and "." not in written and len(digits) > 10)
            or (not in_a_token and _DIALLED.fullmatch(written))
            or (not in_a_token and _CALL_WORDS.search(before + " " + text[end : end + 25]))
        ):
            numbers.append(digits[-10:])
    return numbers
