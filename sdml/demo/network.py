"""The stand-in's sites and posts, and their shapes on the wire."""

import json
from collections.abc import Collection
from dataclasses import dataclass, field
from html import escape, unescape
from re import sub
from typing import Any

from sdml.post import Post

Json = dict[str, Any]
SUMMARY_LENGTH = 200


@dataclass(slots=True)
class Entry:
    """A post as the network holds it. A question's `active_at` covers its answers too."""

    post: Post
    created_at: int
    active_at: int
    votes: int = 0
    answers: dict[int, "Entry"] = field(default_factory=dict)


class Network:
    def __init__(self) -> None:
        self.sites: dict[str, dict[int, Entry]] = {}  # questions, by host and id

    def add(self, post: Post, *, now: float, votes: int = 0, active: bool = True) -> Entry:
        """Create or edit a post, and return its question. An answer's question is made up if missing."""
        assert post.site and post.id is not None
        questions = self.sites.setdefault(post.site, {})
        created_at = int(post.created_at.timestamp() if post.created_at else now)
        parent = None
        if post.kind == "answer":
            parent = questions.get(post.question_id or 0) or self.add(_placeholder(post), now=now)
        siblings = parent.answers if parent else questions
        entry = siblings.setdefault(post.id, Entry(post, created_at, created_at))
        entry.post, entry.votes = post, votes
        question = parent or entry
        if active:
            entry.active_at = question.active_at = int(now)
        return question

    def delete(self, post: Post) -> None:
        assert post.site and post.id is not None
        questions = self.sites[post.site]
        siblings = questions[post.question_id or 0].answers if post.kind == "answer" else questions
        del siblings[post.id]


def _placeholder(answer: Post) -> Post:
    return Post(
        site=answer.site,
        id=answer.question_id or 0,
        title="Why does this question have no text?",
        body="<p>Only its answer was given, so the question is made up. Is there a better way?</p>",
        created_at=answer.created_at,
    )


def frame_of(question: Entry) -> str:
    """The feed's event, which describes the question whatever happened in its thread."""
    post = question.post
    text = " ".join(unescape(sub(r"<[^<>]*>", "", post.body or "")).split())
    data: Json = {
        "siteBaseHostAddress": post.site,
        "id": post.id,
        "titleEncodedFancy": escape(post.title or ""),
        "bodySummary": text if len(text) <= SUMMARY_LENGTH else f"{text[: SUMMARY_LENGTH - 4]} ...",
        "tags": [],
        "lastActivityDate": question.active_at,
        "url": post.link,
        "ownerDisplayName": escape(post.author or ""),
        "apiSiteParameter": (post.site or "").removesuffix(".com").removesuffix(".stackexchange"),
    }
    if post.author_id is not None:
        data["ownerUrl"] = f"https://{post.site}/users/{post.author_id}"
    return json.dumps({"action": "155-questions-active", "data": json.dumps(data)})


def item_of(entry: Entry, fields: Collection[str]) -> Json:
    """The API's item, with the default fields and those of a filter. What is unknown is absent."""
    post = entry.post
    owner = {
        "user_id": post.author_id,
        "user_type": "does_not_exist" if post.author_id is None else "registered",
        "display_name": post.author and escape(post.author),
        "reputation": post.reputation,
    }
    item: Json = {
        "owner": {name: value for name, value in owner.items() if value is not None},
        "score": entry.votes,
        "creation_date": entry.created_at,
        "last_activity_date": entry.active_at,
    }
    optional: Json = {"body": post.body, "title": post.title and escape(post.title), "link": post.link}
    if post.kind == "answer":
        item |= {"answer_id": post.id, "question_id": post.question_id or 0}
    else:
        item |= {"question_id": post.id, "answer_count": len(entry.answers), "tags": []}
        optional["answers"] = [item_of(answer, fields) for answer in entry.answers.values()]
    return item | {
        name: value for name, value in optional.items() if value and f"{post.kind}.{name}" in fields
    }
