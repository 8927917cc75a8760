"""A post as entries see it, and whether one entry hits it."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from html import unescape

import regex

from sdml.lists.entries import ListEntry
from sdml.lists.imported import IMPORTED_LISTS, FieldName
from sdml.lists.needles import are_in, squeeze
from sdml.lists.numbers import digits_of, national_key, number_pattern
from sdml.lists.phrases import phrase_pattern
from sdml.lists.regexes.compiling import bookended, compiled
from sdml.text.folding import fold
from sdml.text.hosts import readable_host
from sdml.text.links import link_key
from sdml.text.reading import LONGEST_BODY, Reading

# Without its country code, a shorter number is too often part of something else.
SHORTEST_DISGUISED_NUMBER = 9
_INVISIBLE = re.compile("[\u00ad\u200b\u200c]")
_CODE = re.compile(r"<(pre|code)\b.*?(?:</\1>|\Z)", re.DOTALL)
_TAG_IN_A_WORD = re.compile(r"<(?<=\w<)(?:/?(?:[bis]|em|strong|su[bp]|span|del|strike|kbd)><?)+(?<=>)\w")
_LONG_REFERENCE = re.compile(r"&#(?=\d{9})")
_GOES_ON = re.compile(r"[^\W_][\w-]")


def family(entry: ListEntry) -> str:
    """Entries of one family look for their needles in the same text."""
    return "digits" if entry.source and entry.kind == "number" else entry.kind


class Subject:
    """Each view of the post is worked out only if an entry asks for it."""

    def __init__(self, reading: Reading) -> None:
        self._reading, self._post = reading, reading.post
        self._haystacks: dict[str, str] = {}

    def haystack(self, family: str) -> str:
        """Squeezed text that holds the needles of every entry of a family that hits the post."""
        if family not in self._haystacks:
            self._haystacks[family] = "\n".join(map(squeeze, _VIEWS[family](self)))
        return self._haystacks[family]

    def concerns(self, entry: ListEntry) -> bool:
        """Whether the entry is worth trying."""
        if entry.source and (self._post.reputation or 0) > IMPORTED_LISTS[entry.source].most_reputation:
            return False
        return entry.site in ("", self._post.site) and are_in(entry.needles, self.haystack(family(entry)))

    def is_hit_by(self, entry: ListEntry, seconds: float) -> bool:
        """Raises `TimeoutError` if one search takes more than `seconds`."""
        key = entry.key
        match family(entry):
            case "domain":
                hosts = self._hosts_without_accents if entry.simplified else ()
                return any(f".{host}".endswith(f".{key}") for host in (*self._reading.hosts, *hosts))
            case "link":
                # A longer name or id, as in /@pills2 for /@pills, is somebody else's.
                return any(
                    link.startswith(key) and not _GOES_ON.match(link, len(key) - 1) for link in self._links
                )
            case "phrase":
                return any(map(phrase_pattern(key).search, self._phrases))
            case "number":
                return any(number.endswith(key) for number in self._numbers)
            case "author":
                return key in self._author
            case "digits":
                texts = self._written["title"], _CODE.sub("\n\n-code-\n\n", self._written["body"])
                return national_key(key) in self._phones or _finds(number_pattern(key), 0, texts, seconds)
        return self._is_hit_by_regex(entry, seconds)

    def _is_hit_by_regex(self, entry: ListEntry, seconds: float) -> bool:
        if not entry.source:
            texts = (
                self._written["title"],
                self._written["body"],
                self._reading.title.text,
                self._reading.body.text,
            )
            return _finds(entry.key, regex.IGNORECASE, texts, seconds)
        rules = IMPORTED_LISTS[entry.source]
        flags = regex.IGNORECASE | (regex.DOTALL if rules.whole_words else 0)
        fields = [
            text
            for field, text, squeezed in self._fields
            if field in rules.fields and are_in(entry.needles, squeezed)
        ]
        # The bookends keep the library from skipping ahead to a pattern's first letters, so they come second.
        return _finds(entry.key, flags, fields, seconds) and (
            not rules.whole_words or _finds(bookended(entry.key), flags, fields, seconds)
        )

    @cached_property
    def _written(self) -> dict[FieldName, str]:
        """The fields as SmokeDetector sees them: the body is HTML, with its entities decoded."""
        body = unescape(_LONG_REFERENCE.sub("&amp;#", (self._post.body or "")[:LONGEST_BODY]))
        title = self._post.own_title[:LONGEST_BODY]
        return {
            "title": _INVISIBLE.sub("", title),
            "body": _INVISIBLE.sub("", body),
            "name": self._post.author or "",
        }

    @cached_property
    def _fields(self) -> list[tuple[FieldName, str, str]]:
        """Each text that SmokeDetector's regexes are tried on, with its field's name and squeezed."""
        return [
            (name, text, squeeze(text))
            for name, text in (*self._written.items(), *self._undisguised())
            if text
        ]

    def _undisguised(self) -> Iterator[tuple[FieldName, str]]:
        title, body = self._reading.title, self._reading.body
        if title.disguises:
            yield "title", title.text
        if body.disguises or _TAG_IN_A_WORD.search(self._post.body or ""):
            yield "body", body.text
        hidden = (link for link in self._reading.links if link.form in ("disguised", "redirect"))
        yield "body", "\n".join(f"https://{link.host}{link.path}" for link in hidden)

    @cached_property
    def _hosts_without_accents(self) -> list[str]:
        return [fold(readable_host(host)) for host in self._reading.hosts if "xn--" in host]

    @cached_property
    def _links(self) -> set[str]:
        return set(map(link_key, self._reading.links))

    @cached_property
    def _phrases(self) -> list[str]:
        """The text, and the addresses and handles in it however they were written."""
        contacts = (each for each in self._reading.contacts if each.startswith(("email:", "handle:")))
        return [
            self._reading.text.lower(),
            *(contact.partition(":")[2].rpartition("/")[2] for contact in contacts),
        ]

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


_VIEWS: dict[str, Callable[[Subject], Iterable[str]]] = {
    "domain": lambda post: (*post._reading.hosts, *post._hosts_without_accents),
    "link": lambda post: post._links,
    "phrase": lambda post: post._phrases,
    "number": lambda post: post._numbers,
    "author": lambda post: post._author,
    "digits": lambda post: (
        digits_of(post._written["title"]),
        digits_of(post._written["body"]),
        *post._phones,
    ),
    "regex": lambda post: (*(text for _, text, _ in post._fields), post._reading.text),
}
