"""What the client needs from the login page and from chat's pages. Pure."""

import re
from html.parser import HTMLParser

Tag = tuple[str, dict[str, str | None]]


class _Tags(HTMLParser):
    def __init__(self, html: str) -> None:
        super().__init__()
        self.found: list[Tag] = []
        self.feed(html)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.found.append((tag, dict(attrs)))


def fkey(html: str) -> str | None:
    """The token that the page's forms carry.

    >>> fkey('<form id="login-form"><input type="hidden" name="fkey" value="abc"></form>')
    'abc'
    """
    inputs = (attrs for tag, attrs in _Tags(html).found if tag == "input")
    return next((attrs.get("value") for attrs in inputs if attrs.get("name") == "fkey"), None)


def signed_in_user(html: str) -> int | None:
    """The chat id in the top bar's first link, which leads elsewhere when nobody is signed in.

    >>> signed_in_user('<a href="/users/1/x"></a><span class="topbar-menu-links"><a href="/users/7/bot">')
    7
    """
    in_bar = False
    for tag, attrs in _Tags(html).found:
        in_bar = in_bar or "topbar-menu-links" in (attrs.get("class") or "").split()
        if in_bar and tag == "a":
            user = re.match(r"/users/([0-9]{1,15})\b", attrs.get("href") or "")
            return int(user[1]) if user else None
    return None
