"""Hosts where anyone can publish, so that the path, and not the domain, says who is behind a link."""

import re
from functools import cache, lru_cache
from pathlib import Path

from sdml.text.patterns import lazy

# Shorteners and link-in-bio pages come from a published list: see scripts/build_domains.py.
LISTED = Path(__file__).parent.parent / "data" / "shared_hosts.txt"
_PLATFORMS = """
    docs.google.com drive.google.com sites.google.com groups.google.com play.google.com plus.google.com
    colab.research.google.com lookerstudio.google.com storage.googleapis.com s3.amazonaws.com
    forms.gle g.page g.co code.google.com
    maps.app.goo.gl photos.app.goo.gl apps.apple.com itunes.apple.com chromewebstore.google.com 1drv.ms
    dropbox.com mega.nz mediafire.com scribd.com slideshare.net issuu.com notion.so telegra.ph canva.com
    pastebin.com paste.ubuntu.com justpaste.it rentry.co hackmd.io calendly.com eventbrite.com
    youtube.com vimeo.com dailymotion.com twitch.tv rumble.com tiktok.com soundcloud.com open.spotify.com
    facebook.com fb.me m.me instagram.com x.com linkedin.com pinterest.com reddit.com quora.com vk.com ok.ru
    threads.net bsky.app medium.com dev.to about.me behance.net patreon.com fiverr.com upwork.com
    t.me wa.me wa.link chat.whatsapp.com api.whatsapp.com discord.gg discord.com line.me signal.me
    github.com gist.github.com raw.githubusercontent.com gitlab.com bitbucket.org sourceforge.net
    npmjs.com pypi.org huggingface.co jsfiddle.net codepen.io codesandbox.io stackblitz.com replit.com
    i.sstatic.net imgur.com ibb.co postimg.cc flickr.com gyazo.com prnt.sc
"""
ALIASES = {
    "i.stack.imgur.com": "i.sstatic.net",
    "twitter.com": "x.com",
    "fb.com": "facebook.com",
    "telegram.me": "t.me",
    "telegram.dog": "t.me",
    "youtu.be": "youtube.com",
}
# Subdomains for a device, a language or a picture, which show the same pages.
_MIRROR = lazy(r"\A(?:www|mobile|web|[a-z]{1,2}|[a-z]{2}-[a-z]{2})\.(?=.*\.)")
# A path's leading parts that only say what kind of page it is.
_KIND_NAMES = r"""
    [a-z0-9] [a-z]{2}(?=/app/) in pub company pulse posts? school showcase watch embed shorts live playlist
    channel users? videos? reels? photos? pin gallery document spreadsheets presentation forms file folders?
    drive open uc view site groups? pages people events profile(?:\.php)? permalink\.php share invite joinchat
    send store apps? details? projects? package orgs raw doc design scl fi fo sh ti forum reporting show
    episode track artist album spaces datasets archive
"""
_KINDS = f"(?:{'|'.join(_KIND_NAMES.split())})"
_OWNER = lazy(rf"(?:/+{_KINDS}(?![^/?#]))*+(?:/+[^/?#]{{1,100}})?")
_NO_OWNER = lazy(rf"((?:/{_KINDS}(?![^/?]))*+)/?\?")
_IDENTIFIER = lazy(r"[?&]((?:v|id|list|phone)=[^&#]{1,100})")
_VIDEO = lazy(r"/(?:embed|shorts|live|v)/")


@lru_cache(maxsize=50_000)
def shared_name(host: str) -> str | None:
    """The usual name of a shared host, or None for any other host.

    >>> shared_name("mobile.twitter.com"), shared_name("docs.github.com")
    ('x.com', None)
    """
    for name in (host, _MIRROR.sub("", host)):
        if (name := ALIASES.get(name, name)) in _shared():
            return name
    return None


def is_shared(host: str) -> bool:
    return shared_name(host) is not None


def usual_path(host: str, path: str) -> str:
    """A path on a shared host in lower case, with one spelling for each video or document.

    >>> usual_path("youtu.be", "/Abc?t=5"), usual_path("youtube.com", "/watch?app=desktop&v=Abc")
    ('/watch?v=abc', '/watch?v=abc')
    """
    path = path.lower()
    if host.endswith("youtu.be"):
        path = f"/v{path}"
    if shared_name(host) == "youtube.com" and (video := _VIDEO.match(path)):
        path = "/watch?v=" + re.split("[/?]", path[video.end() :], maxsplit=1)[0]
    if "?" in path and (identifier := _IDENTIFIER.search(path)) and (page := _NO_OWNER.match(path)):
        return f"{page[1]}?{identifier[1]}"
    return path


def identifying_start(path: str) -> str:
    """As much of a usual path as names the account, video or document.

    >>> identifying_start("/spreadsheets/d/abc/edit?usp=sharing"), identifying_start("/@name/videos")
    ('/spreadsheets/d/abc', '/@name')
    """
    owner = _OWNER.match(path)
    assert owner
    identifier = _IDENTIFIER.fullmatch(path, owner.end())
    return "".join((owner[0] + (identifier[0] if identifier else "")).split())


@cache
def _shared() -> frozenset[str]:
    return frozenset([*_PLATFORMS.split(), *LISTED.read_text().split()])
