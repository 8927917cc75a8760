"""A post as entries see it, and whether one entry hits it."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from html import unescape

from sdml.lists.entries import ListEntry
from sdml.lists.imported import IMPORTED_LISTS, FieldName
from sdml.lists.matching.needles import are_in, squeeze
from sdml.lists.matching.numbers import digits_of, national_key, number_pattern
from sdml.lists.matching.phrases import phrase_pattern
from sdml.lists.regexes.compiling import ANY_CASE, ANY_CASE_ACROSS_LINES, bookended, compiled
from sdml.text.folding import fold
from sdml.text.reading import LONGEST_BODY, Reading
from sdml.text.urls.hosts import readable_host
from sdml.text.urls.links import chat_keys, link_key

# Without its country code, a shorter number is too often part of something else.
SHORTEST_DISGUISED_NUMBER = 9
_INVISIBLE = re.compile("[\u00ad\u200b\u200c]")
_CODE = re.compile(r"<(pre|code)\b.*?(?:</\1>|\Z)", re.DOTALL)
_TAG_IN_A_WORD = re.compile(r"<(?<=\w<)(?:/?(?:[bis]|em|strong|su[bp]|span|del|strike|kbd)><?)+(?<=>)\w")
# Python refuses to read a number of thousands of digits.
_LONG_REFERENCE = re.compile(r"&#(?=\d{9})")
_GOES_ON = re.compile(r"[^\W_][\w-]")


def family(entry: ListEntry) -> str:
    """Entries of one family are matched against the same view of a post, which has the family's name."""
    if entry.source:
        return "imported_regex" if entry.kind == "regex" else "imported_number"
    return entry.kind


class Subject:
    """Each view of the post is worked out only if an entry asks for it."""

    def __init__(self, reading: Reading) -> None:
        self._reading, self._post = reading, reading.post
        self._haystacks: dict[str, bytes] = {}

    def haystack(self, family: str) -> bytes:
        """Squeezed text that holds the needles of every entry of a family that hits the post."""
        if family not in self._haystacks:
            self._haystacks[family] = "\n".join(self._squeezed_view(family)).encode()
        return self._haystacks[family]

    def is_hit_by(self, entry: ListEntry, seconds: float) -> bool:
        """Raises `TimeoutError` if one search takes more than `seconds`."""
        if entry.source:
            return self._is_hit_by_imported(entry, seconds)
        if entry.site not in ("", self._post.site):
            return False
        key = entry.key
        match entry.kind:
            case "domain":
                hosts = (*self._hosts, *self._hosts_without_accents) if entry.simplified else self._hosts
                return any(f".{host}".endswith(f".{key}") for host in hosts)
            case "link":
                # A longer name or id, as in /@pills2 for /@pills, is somebody else's.
                starting = (link for link in self._links if link.startswith(key))
                return any(not _GOES_ON.match(link, len(key) - 1) for link in starting)
            case "phrase":
                return any(map(phrase_pattern(key).search, self._phrases))
            case "number":
                return any(number.endswith(key) for number in self._numbers)
            case "author":
                return key in self._author
        return _finds(key, ANY_CASE, self._texts, seconds)

    def _is_hit_by_imported(self, entry: ListEntry, seconds: float) -> bool:
        rules, key = IMPORTED_LISTS[entry.source], entry.key
        if (self._post.reputation or 0) > rules.most_reputation:
            return False
        if entry.kind == "number":
            texts = self._written["title"], _CODE.sub(" code ", self._written["body"])
            return national_key(key) in self._phones or _finds(number_pattern(key), 0, texts, seconds)
        flags = ANY_CASE_ACROSS_LINES if rules.whole_words else ANY_CASE
        for field, text, squeezed in self._fields:
            if (
                field in rules.fields
                and are_in(entry.needles, squeezed)
                and compiled(key, flags).is_in(text, seconds)
                # Bookends keep the library from skipping ahead to the first letters, so they come last.
                and (not rules.whole_words or compiled(bookended(key), flags).is_in(text, seconds))
            ):
                return True
        return False

    def _squeezed_view(self, family: str) -> Iterable[str]:
        match family:
            case "imported_regex":
                return [squeezed for _, _, squeezed in self._fields]
            case "imported_number":
                return digits_of(self._written["title"]), digits_of(self._written["body"]), *self._phones
            case "domain":
                return map(squeeze, (*self._hosts, *self._hosts_without_accents))
            case "link":
                return map(squeeze, self._links)
            case "phrase":
                return map(squeeze, self._phrases)
            case "number":
                return self._numbers
            case "author":
                return map(squeeze, self._author)
        return map(squeeze, self._texts)

    @cached_property
    def _written(self) -> dict[FieldName, str]:
        """The fields as SmokeDetector sees them: the body is HTML, with its entities decoded."""
        body = unescape(_LONG_REFERENCE.sub("&amp;#", (self._post.body or "")[:LONGEST_BODY]))
        title, name = self._post.own_title[:LONGEST_BODY], self._post.author or ""
        return {"title": _INVISIBLE.sub("", title), "body": _INVISIBLE.sub("", body), "name": name}

    @cached_property
    def _texts(self) -> tuple[str, ...]:
        """The title and the body, both as they were written and as they are read."""
        return (
            self._written["title"],
            self._written["body"],
            self._reading.title.text,
            self._reading.body.text,
        )

    @cached_property
    def _fields(self) -> list[tuple[FieldName, str, str]]:
        """What SmokeDetector's regexes are tried on: a field's name, a text, and that text squeezed."""
        texts = (*self._written.items(), *self._undisguised())
        return [(name, text, squeeze(text)) for name, text in texts if text]

    def _undisguised(self) -> Iterator[tuple[FieldName, str]]:
        title, body = self._reading.title, self._reading.body
        if title.disguises:
            yield "title", title.text
        if body.disguises or _TAG_IN_A_WORD.search(self._post.body or ""):
            yield "body", body.text
        hidden = (link for link in self._reading.links if link.form in ("disguised", "redirect"))
        yield "body", "\n".join(f"https://{link.host}{link.path}" for link in hidden)

    @cached_property
    def _hosts(self) -> set[str]:
        return self._reading.hosts

    @cached_property
    def _hosts_without_accents(self) -> list[str]:
        return [fold(readable_host(host)) for host in self._hosts if "xn--" in host]

    @cached_property
    def _links(self) -> set[str]:
        links = self._reading.links
        return {*map(link_key, links), *chat_keys(links, self._reading.contacts)}

    @cached_property
    def _phrases(self) -> list[str]:
        """The text, and the addresses and handles in it however they were written."""
        contacts = (each for each in self._reading.contacts if each.startswith(("email:", "handle:")))
        return [self._reading.text.lower(), *(each.partition(":")[2].rpartition("/")[2] for each in contacts)]

    @cached_property
    def _numbers(self) -> set[str]:
        return self._reading.numbers

    @cached_property
    def _phones(self) -> set[str]:
        """The reading's numbers, but for short ones and those in code, where SmokeDetector does not look."""
        numbers = {number for number in self._numbers if len(number) >= SHORTEST_DISGUISED_NUMBER}
        pieces = _CODE.finditer(self._written["body"]) if numbers else ()
        in_code = " ".join(digits_of(piece[0]) for piece in pieces)
        return {number for number in numbers if number not in in_code}

    @cached_property
    def _author(self) -> tuple[str, ...]:
        post = self._post
        name = " ".join(fold(post.author or "").split())
        return name, f"{post.site}/users/{post.author_id}", f"stackexchange.com/users/{post.account_id}"


def _finds(pattern: str, flags: int, texts: Iterable[str], seconds: float) -> bool:
    return any(compiled(pattern, flags).is_in(text, seconds) for text in texts if text)
