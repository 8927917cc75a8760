"""Host names: their one spelling, and the part that one owner controls."""

import re
from collections import defaultdict
from functools import cache, lru_cache
from ipaddress import IPv4Address
from pathlib import Path
from urllib.parse import unquote

from publicsuffixlist import PSLFILE, PublicSuffixList
lazy import idna

LONGEST_HOST = 253
# Reserved for examples, which is what this project's invented posts link to.
_EXAMPLE = "example"
# These hand out subdomains to anyone, and the Public Suffix List does not say so.
_FREE_HOSTING = """
    wordpress.com tumblr.com weebly.com substack.com medium.com livejournal.com over-blog.com jimdo.com
    jimdosite.com jimdofree.com mystrikingly.com strikingly.com godaddysites.com site123.me webs.com
    webnode.com webnode.page yolasite.com bravesites.com typepad.com hatenablog.com hashnode.dev
    business.site zohosites.com company.site gumroad.com itch.io bandcamp.com ucoz.ru narod.ru tilda.ws
    000webhostapp.com weeblysite.com sourceforge.net
"""
# Blogger used to send each reader to a copy of the blog under their country's ending.
_BLOGSPOT = re.compile(r"\.blogspot\.(?:com?\.)?[a-z]{2}\Z")
SECOND_LEVELS = ("co", "com", "org", "net", "ac", "edu")  # as in co.uk
_HOST = re.compile(r"(?:[a-z0-9_-]{1,63}\.)+[a-z0-9-]{1,63}")


def normal_host(written: str) -> str | None:
    """A host as a browser would look it up, or None if it is no host. Accents tell hosts apart.

    >>> normal_host("WWW.Pills%2Eexample."), normal_host("café.example"), normal_host("localhost")
    ('www.pills.example', 'xn--caf-dma.example', None)
    """
    host = unquote(written)
    if not host.isascii():
        try:
            # Browsers accept emoji, which `idna.encode` refuses.
            labels = idna.uts46_remap(host, std3_rules=False).split(".")
        except idna.IDNAError:
            return None
        host = ".".join(map(_ascii_label, labels))
    host = _BLOGSPOT.sub(".blogspot.com", host.lower().removesuffix("."))
    return host if len(host) <= LONGEST_HOST and _HOST.fullmatch(host) else None


def readable_host(host: str) -> str:
    """A normalised host in its own script.

    >>> readable_host("xn--caf-dma.example")
    'café.example'
    """
    if "xn--" not in host:
        return host
    try:
        return idna.decode(host)
    except UnicodeError:
        return host


@lru_cache(maxsize=50_000)
def registered_domain(host: str) -> str | None:
    """The part of a normalised host that one owner controls, or None if the public cannot reach the host.

    >>> registered_domain("www.shop.co.uk"), registered_domain("pills.blogspot.com")
    ('shop.co.uk', 'pills.blogspot.com')
    >>> registered_domain("printer.local"), registered_domain("192.168.0.1"), registered_domain("8.8.8.8")
    (None, None, '8.8.8.8')
    """
    ending = host.rpartition(".")[2]
    if ending.isdigit():
        try:
            return host if IPv4Address(host).is_global else None
        except ValueError:
            return None
    if not is_ending(ending):
        return None
    if host.count(".") == 1 + host.startswith("www.") and ending in ("com", "org", "net"):
        return host.removeprefix("www.")  # as most hosts are, and the list could say nothing else
    suffixes = _suffixes(readable_host(ending))
    # A provider's own site, such as blogspot.com, is a public suffix and a domain at once.
    domain: str | None = suffixes.privatesuffix(host)
    if domain is None:
        return host if "." in host and host.partition(".")[0] not in SECOND_LEVELS else None
    return domain.removeprefix("www.") if domain.count(".") > 1 else domain


def is_ending(label: str) -> bool:
    """Whether this is a top-level domain."""
    return readable_host(label) in _rules()


def _ascii_label(label: str) -> str:
    return label if label.isascii() else "xn--" + label[:64].encode("punycode").decode()


@cache
def _rules() -> dict[str, list[str]]:
    """The Public Suffix List by top-level domain. Parsing all of it would add 80 ms to start-up."""
    rules = defaultdict(list)
    listed = re.findall(r"\n([^/\s]\S*)", Path(PSLFILE).read_text(encoding="utf-8"))
    for rule in [*listed, *_FREE_HOSTING.split(), _EXAMPLE]:
        rules[rule.rpartition(".")[2]].append(rule)
    return dict(rules)


@cache
def _suffixes(ending: str) -> PublicSuffixList:
    rules = _rules()[ending]
    return PublicSuffixList(rules, accept_encoded_idn=not all(map(str.isascii, rules)))
