"""SmokeDetector's documented rules, applied as plainly as possible. It shares only the cities with sdml."""

import html
import re

import regex

from sdml.lists.regexes.syntax import NAMED_LISTS

KEYWORDS = ("title", "body", "name"), 32
# The fields of each list, and the reputation above which it is skipped.
RULES = {
    "bad_keywords": KEYWORDS,
    "watched_keywords": KEYWORDS,
    "blacklisted_websites": (("title", "body"), 52),
    "blacklisted_usernames": (("name",), 1),
    "blacklisted_numbers": (("title", "prose"), 32),
    "watched_numbers": (("title", "prose"), 32),
}


class PlainLists:
    """Every entry is tried on every field of every post."""

    def __init__(self, texts):
        self.patterns, self.numbers = [], []
        for name, text in texts.items():
            for line in text.split("\n"):
                entry = line.rstrip().split("\t")[-1] if name.startswith("watched") else line.rstrip()
                if not entry or line.startswith("#"):
                    continue
                if name.endswith("numbers"):
                    self.numbers.append((name, entry, number_forms(entry)))
                elif pattern := compiled(entry, name):
                    self.patterns.append((name, entry, pattern))

    def hits(self, post):
        """Pairs of a list's name and an entry."""
        title, body = (
            re.sub("[\xad\u200b\u200c]", "", text)
            for text in (post.own_title, html.unescape(post.body or ""))
        )
        prose = re.sub(r"(?s)<(pre|code)\b.*?</\1>", " code ", body)
        fields = {"title": title, "body": body, "prose": prose, "name": post.author or ""}
        texts = {
            name: [fields[each] for each in wanted if fields[each] and (post.reputation or 0) <= most]
            for name, (wanted, most) in RULES.items()
        }
        runs = {run for text in texts["watched_numbers"] for run in digit_runs(text)}
        found = {(name, entry) for name, entry, forms in self.numbers if forms & runs}
        for name, entry, pattern in self.patterns:
            for text in texts[name]:
                # Bookends can only take a match away, and they make a search fifty times as slow.
                if pattern.search(text) and (
                    not name.endswith("keywords") or bookended(entry, name).search(text)
                ):
                    found.add((name, entry))
        return found


def compiled(entry, name):
    flags = regex.IGNORECASE | (regex.DOTALL if name.endswith("keywords") else 0)
    try:
        return regex.compile(entry, flags, **NAMED_LISTS, ignore_unused=True, cache_pattern=False)
    except regex.error:
        return None


def bookended(entry, name):
    return compiled(rf"(?:^|\b|(?w:\b))(?:{entry})(?:\b|(?w:\b)|$)", name)


def number_forms(entry):
    number, _, comment = entry.lower().partition("(?#")
    forms = {re.sub("[^0-9]", "", each) for each in (number, number.replace("o", "0").replace("l", "1"))}
    american = re.fullmatch(r"\W*1?\W*([2-9]\d\d)\W+([2-9]\d\d)\W+(\d{4})\W*", number)
    if american and "no noram" not in comment:
        forms |= {"".join(american.groups()), "1" + "".join(american.groups())}
    return forms


def digit_runs(text):
    for run in re.findall(r"[0-9](?:(?:[\W_]*|\D)[0-9])+", text):
        groups = re.findall("[0-9]+", run)
        for first in range(len(groups)):
            for last in range(first, min(first + 20, len(groups))):
                if 7 <= len(digits := "".join(groups[first : last + 1])) <= 20:
                    yield digits
