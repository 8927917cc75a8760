"""The many forms of a post's address."""

import re
from typing import NamedTuple

from sdml.errors import SdmlError
from sdml.post import Kind

_LINK = re.compile(
    r"(?:https?:)?(?://)?(?:www\.)?(?P<site>[a-z0-9-]+(?:\.[a-z0-9-]+)+)"
    r"/(?P<route>questions|q|staging-ground|answers|a|posts)/(?P<id>[0-9]{1,15})"
    r"(?:/(?P<rest>[^?#\s]*))?(?:\?[^#\s]*)?(?:#(?P<fragment>\S*))?"
)
_NETWORK = re.compile(
    r"(?:[a-z0-9-]+\.)*(?:(?:stackexchange|stackoverflow|superuser|serverfault|askubuntu|stackapps)\.com"
    r"|mathoverflow\.net)"
)
_MARKDOWN_LINK = re.compile(r"""\[.*\]\((\S+?)(?: "[^"]*")?\)""")
_ANSWER_IN_PATH = re.compile(r"[^/]*/([0-9]{1,15})/?")
_ANSWER_IN_FRAGMENT = re.compile(r"(?:answer-|comment[0-9]+_)?([0-9]{1,15})")


class PostLink(NamedTuple):
    site: str
    id: int
    kind: Kind | None  # a /posts/ address does not say


def is_on_network(site: str) -> bool:
    return bool(_NETWORK.fullmatch(site))


def parse_link(text: str) -> PostLink:
    """The post that an address names. Anything else raises `SdmlError`.

    >>> parse_link("//superuser.com/a/12/345")
    PostLink(site='superuser.com', id=12, kind='answer')
    >>> parse_link("https://superuser.com/questions/7/a-title/12#12")
    PostLink(site='superuser.com', id=12, kind='answer')
    >>> parse_link("[A title](https://superuser.com/q/7).")
    PostLink(site='superuser.com', id=7, kind='question')
    """
    address = text.strip().rstrip(".,;:!?")
    if len(address) < 1000 and (marked_up := _MARKDOWN_LINK.fullmatch(address)):
        address = marked_up[1]
    link = _LINK.fullmatch(address.strip("<>()\"'").lower())
    if not link:
        raise SdmlError(f"{text[:100]!r} is not a link to a post, like https://superuser.com/questions/123.")
    site, number = link["site"], int(link["id"])
    if link["route"] == "posts":
        return PostLink(site, number, None)
    if link["route"] in ("a", "answers"):
        return PostLink(site, number, "answer")
    answer = _ANSWER_IN_PATH.fullmatch(link["rest"] or "") or _ANSWER_IN_FRAGMENT.fullmatch(
        link["fragment"] or ""
    )
    if answer and int(answer[1]) != number:
        return PostLink(site, int(answer[1]), "answer")
    return PostLink(site, number, "question")
