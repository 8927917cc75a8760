"""The operators' block and allow lists, and what their entries match."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from sdml.errors import SdmlError
from sdml.post import Post
from sdml.text.contacts import find_contacts, hosts_in, phone_key, registered_domain
from sdml.text.folding import fold
from sdml.text.markup import read_body

KINDS = ("domain", "phrase", "number", "author")
ACTIONS = ("block", "allow")
LONGEST_ENTRY = 200
_USER_LINK = re.compile(r"(?:(?:https?:)?//)?([\w.-]+)/(?:u|users)/(\d+)(?:[/?].*)?")
_WORD = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff]|[^\W\u3040-\u30ff\u4e00-\u9fff]+")
_NUMBER = re.compile(r"\d(?:[-. ()]{0,3}+\d)++")


class Rule(NamedTuple):
    kind: str
    value: str
    action: str


def make_rule(kind: str, value: str, action: str) -> Rule:
    """An entry in the spelling that is stored. An author is a display name or a profile's link.

    >>> make_rule("domain", "https://WWW.Pills.example/buy", "block").value
    'pills.example'
    >>> make_rule("author", "https://superuser.com/users/42/example", "allow").value
    'superuser.com/users/42'
    """
    if kind not in KINDS or action not in ACTIONS:
        raise SdmlError(f"An entry must {' or '.join(ACTIONS)} one of: {', '.join(KINDS)}.")
    if len(value) > LONGEST_ENTRY:
        raise SdmlError(f"An entry may have at most {LONGEST_ENTRY} characters.")
    plain = " ".join(fold(value).split())
    if kind == "domain":
        hosts = hosts_in(plain if "://" in plain else f"://{plain}")
        plain = hosts[0].removeprefix("www.") if hosts and registered_domain(hosts[0]) else ""
    elif kind == "number":
        plain = phone_key(plain) if re.fullmatch(r"[\W\doil]*", plain) and len(phone_key(plain)) >= 7 else ""
    elif kind == "phrase":
        plain = _words(plain)
    elif user := _USER_LINK.fullmatch(plain):
        plain = f"{user[1]}/users/{user[2]}"
    if not plain:
        example = {"domain": "pills.example", "number": "1-800-555-0199"}.get(kind, "some words")
        raise SdmlError(f"'{value}' is no {kind}. Give one such as '{example}'.")
    return Rule(kind, plain, action)


class Subject:
    """A post as entries see it. Each view is worked out only if an entry asks for it."""

    def __init__(self, post: Post) -> None:
        self._post = post

    def matches(self, rule: Rule) -> bool:
        if rule.kind == "author":
            return rule.value in self._author
        if rule.kind == "phrase":
            return f" {rule.value} " in self._phrases
        return rule.value in (self._domains if rule.kind == "domain" else self._numbers)

    @cached_property
    def _text(self) -> str:
        return fold(f"{self._post.own_title}\n{read_body(self._post.body or '').text}")

    @cached_property
    def _author(self) -> tuple[str, str]:
        return " ".join(
            fold(self._post.author or "").split()
        ), f"{self._post.site}/users/{self._post.author_id}"

    @cached_property
    def _phrases(self) -> str:
        return f" {_words(self._text)} "

    @cached_property
    def _domains(self) -> set[str]:
        return {
            host.split(".", depth)[-1] for host in hosts_in(self._text) for depth in range(host.count("."))
        }

    @cached_property
    def _numbers(self) -> set[str]:
        phones = [contact for contact in find_contacts(self._text) if contact.startswith("phone:")]
        numbers = [phone[6:] for phone in phones] + [phone_key(run) for run in _NUMBER.findall(self._text)]
        return {number[-digits:] for number in numbers for digits in range(7, 11)}


def rule_hits(rule: Rule, posts: Sequence[Post]) -> list[bool]:
    return [Subject(post).matches(rule) for post in posts]


def _words(text: str) -> str:
    return " ".join(_WORD.findall(text))
