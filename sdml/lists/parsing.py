"""What an operator typed, as an entry: stored as it was meant, or refused with the reason."""

import re
from collections.abc import Callable
from shlex import quote

from sdml.errors import SdmlError
from sdml.lists.entries import ACTIONS, KINDS, ListEntry
from sdml.lists.matching.needles import squeeze
from sdml.lists.matching.phrases import phrase_key
from sdml.lists.regexes.compiling import checked_needles
from sdml.text.folding import fold
from sdml.text.phones import phone_key
from sdml.text.urls.hosts import readable_host
from sdml.text.urls.links import link_key, parse_url

LONGEST_ENTRY = 500
# Without its country code and leading zeros.
SHORTEST_NUMBER = 6
_SCHEME = re.compile(r"^(?:https?:)?//", re.IGNORECASE)
_PROFILE = re.compile(r"(?:www\.)?([\w.-]+)/(?:u|users)/0*([0-9]{1,15})(?:[/?#]\S*)?")
_ADDRESS = re.compile(r"(?:https?:)?//\S+|[\w-]+(?:\.[\w-]+)+/\S*")
_REGEX_SYNTAX = re.compile(r"\\[WwSsDdbB.]|\(\?|\.[*+]|\w\|\w|\[[^]]+\][*+?]|\w\{\d+(?:,\d*)?\}|^\^|[a-z]\$$")
_SEVERAL = re.compile(r"\s|[,;]\s*[\w-]+\.\w")


def make_entry(kind: str, value: str, action: str, site: str = "") -> ListEntry:
    """An operator's entry. A domain that has a path is a link, and a link that has none is a domain.

    >>> print(make_entry("domain", "https://WWW.Pills.example/", "block", site="superuser.com"))
    domain 'pills.example' on superuser.com
    >>> print(make_entry("domain", "youtube.com/@pills", "watch"))
    link 'youtube.com/@pills'
    """
    if kind not in KINDS or action not in ACTIONS:
        raise SdmlError(f"An entry must block, watch or allow one of: {', '.join(KINDS)}.")
    value = value if kind == "regex" else " ".join(value.split())
    if not value.strip() or (kind != "regex" and len(value) > LONGEST_ENTRY):
        raise SdmlError(f"An entry must have between 1 and {LONGEST_ENTRY} characters.")
    if re.search("[\0\ud800-\udfff]", value):
        raise SdmlError("An entry must be UTF-8 text.")
    if kind not in ("regex", "number") and _looks_like_a_regex(value):
        raise SdmlError(
            f"'{value}' looks like a regex. If it is one, run: sdml {action} regex {quote(value)}"
        )
    kind, shown, key = _READERS[kind](value)
    return ListEntry(kind, shown, key, action, site_name(site), needles=needles_of(kind, key))


def entry_for_contact(contact: str, action: str) -> ListEntry:
    """The entry that hits the posts with one of `Reading.contacts`."""
    kind, _, value = contact.partition(":")
    if kind == "handle":
        app, _, value = value.partition("/")
        return make_entry("number" if app == "whatsapp" and phone_key(value) else "phrase", value, action)
    return make_entry({"phone": "number", "email": "phrase"}.get(kind, kind), value, action)


def needles_of(kind: str, key: str) -> str:
    if kind != "regex":
        return squeeze(key)
    try:
        return checked_needles(key)
    except SdmlError as reason:
        raise SdmlError(f"The regex '{key[:200]}' is refused: {reason}.") from None


def site_name(typed: str) -> str:
    if not typed.strip():
        return ""
    link = None if _SEVERAL.search(typed.strip()) else parse_url(typed.strip())
    if not link or link.path.strip("/"):
        raise SdmlError(f"'{typed[:200]}' is not a site. Give its host name, such as superuser.com.")
    return link.host.removeprefix("www.")


def _looks_like_a_regex(value: str) -> bool:
    """Addresses have signs of their own: in one, a question mark between letters starts the query."""
    optional_letter = "/" not in value and re.search(r"[a-z]\?[a-z]", value)
    return "://" not in value and bool(_REGEX_SYNTAX.search(value) or optional_letter)


def _address(value: str) -> tuple[str, str, str]:
    if _SEVERAL.search(value.partition("/")[0]) or " " in value:
        raise SdmlError(f"'{value}' is not one domain or link. Add each as an entry of its own.")
    if "@" in _SCHEME.sub("", value).partition("/")[0].lstrip("@"):
        raise SdmlError(f"'{value}' is an e-mail address. Add it as a phrase, or add its domain alone.")
    if "#" in value or value.endswith("*"):
        raise SdmlError(
            f"'{value}' cannot be matched as it is. A link entry covers all that follows it, and sdml does "
            "not read what comes after '#'. Leave off the '*' or that part, or add a regex."
        )
    link = parse_url(value.removeprefix("*.").lstrip("@."))
    if link and link.path.strip("/"):
        return "link", _SCHEME.sub("", value), link_key(link)
    if not link:
        raise SdmlError(f"'{value}' is no domain that one owner has. Give one such as 'pills.example'.")
    host = link.host.removeprefix("www.") if link.domain != link.host else link.host
    return "domain", readable_host(host), host


def _phrase(value: str) -> tuple[str, str, str]:
    if not (key := phrase_key(value)):
        raise SdmlError(f"'{value}' has no visible text. Give a phrase such as 'free trial'.")
    return "phrase", value, key


def _number(value: str) -> tuple[str, str, str]:
    if len(key := phone_key(value) or "") < SHORTEST_NUMBER:
        raise SdmlError(f"'{value}' is not one number of 7 to 15 digits. Give one such as '1-800-555-0199'.")
    return "number", value, key


def _author(value: str) -> tuple[str, str, str]:
    if profile := _PROFILE.fullmatch(_SCHEME.sub("", value.lower())):
        return "author", f"{profile[1]}/users/{profile[2]}", f"{profile[1]}/users/{profile[2]}"
    if _ADDRESS.fullmatch(value.lower()) or not (name := " ".join(fold(value).split())):
        raise SdmlError(
            f"'{value}' is no author. Give a display name, or a profile's link such as "
            "https://superuser.com/users/42."
        )
    return "author", value, name


# Each gives the entry's kind, how it is shown, and its key.
_READERS: dict[str, Callable[[str], tuple[str, str, str]]] = {
    "domain": _address,
    "link": _address,
    "phrase": _phrase,
    "regex": lambda value: ("regex", value, value),
    "number": _number,
    "author": _author,
}
