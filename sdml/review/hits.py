"""How many stored posts an entry of the block or allow list would hit."""

import html
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from sdml.lists.rules import Rule, rule_hits
from sdml.post import Post
from sdml.review.evidence import number_pattern
from sdml.store.database import Storage
from sdml.store.state import search
from sdml.text.folding import fold

# Of the scanned posts, and of each of the corpus's labels. It keeps a preview to a few seconds.
NEWEST_CHECKED = 100_000
EXAMPLES = 3
GROUPS = {"spam": "spam", "ham": "not spam", None: "scanned, no verdict"}
_TAG = re.compile(r"<[^<>]*+>")


@dataclass
class Hits:
    checked: int = 0
    count: int = 0
    examples: list[Post] = field(default_factory=list)


def preview(storage: Storage, rule: Rule) -> dict[str, Hits]:
    """The hits in each of `GROUPS`."""
    groups = {name: Hits() for name in GROUPS.values()}
    could_match = _quick_test(rule)
    for post, label in _stored_posts(storage):
        hits = groups[GROUPS[label]]
        hits.checked += 1
        if could_match(post) and rule_hits(rule, [post])[0]:
            hits.count += 1
            if len(hits.examples) < EXAMPLES:
                hits.examples.append(post)
    return groups


def _stored_posts(storage: Storage) -> Iterator[tuple[Post, str | None]]:
    """Each post once, under the operator's verdict if it has one and otherwise under the corpus's label."""
    with storage.state.read() as state, storage.corpus.read() as corpus:
        done = set()
        for label in ("spam", "ham", "other"):
            for item in search.find(state, search.Filter(label=label), NEWEST_CHECKED):
                done.add(item.post.key)
                if label != "other":
                    yield item.post, label
        for label in ("spam", "ham"):
            for key, post in search.newest_in_corpus(corpus, label, NEWEST_CHECKED):
                if key not in done:
                    done.add(key)
                    yield post, label
        for item in search.find(state, search.Filter(label="none"), NEWEST_CHECKED):
            if item.post.key not in done:
                yield item.post, None


def _quick_test(rule: Rule) -> Callable[[Post], bool]:
    """A test that every hit passes, and that spares parsing the HTML of most other posts."""
    if rule.kind == "author":
        return lambda _: True
    if rule.kind == "number":
        needle = re.compile(number_pattern(rule.value[-5:]))
    else:
        needle = re.compile(re.escape(max(rule.value.split(), key=len)))

    def could_match(post: Post) -> bool:
        text = f"{post.own_title} {post.body or ''}"
        return bool(needle.search(fold(html.unescape(f"{text} {_TAG.sub('', text)}".replace("&amp;", "&")))))

    return could_match
