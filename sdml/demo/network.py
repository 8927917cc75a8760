"""The stand-in's sites and posts, and their shapes on the wire."""

import json
from collections.abc import Collection
from dataclasses import dataclass, field
from html import escape, unescape
from re import sub
from typing import Any, NamedTuple

from sdml.post import Post

Json = dict[str, Any]
SUMMARY_LENGTH = 200


class Change(NamedTuple):
    at: int
    by: Post  # of which only the author counts
    last_body: str | None


@dataclass(slots=True)
class Hosted:
    """A post as the network holds it. A question's `active_at` covers its answers too."""

    post: Post
    created_at: int
    active_at: int
    votes: int = 0
    answers: dict[int, Hosted] = field(default_factory=dict)
    changes: tuple[Change, ...] = ()
    staged: bool = False  # in the Staging Ground
    migrated_to: Post | None = None


class Network:
    def __init__(self) -> None:
        self.sites: dict[str, dict[int, Hosted]] = {}  # questions, by host and id

    def add(
        self,
        post: Post,
        *,
        now: float,
        votes: int = 0,
        active: bool = True,
        editor: Post | None = None,
        staged: bool = False,
    ) -> Hosted:
        """Create or edit a post, and return its question. An answer's question is made up if missing.

        An edit is the owner's, or else that of the author of `editor`.
        """
        assert post.site and post.id is not None
        questions = self.sites.setdefault(post.site, {})
        created_at = int(post.created_at.timestamp() if post.created_at else now)
        parent = None
        if post.kind == "answer":
            parent = questions.get(post.question_id or 0) or self.add(_placeholder(post), now=now)
        siblings = parent.answers if parent else questions
        entry = siblings.setdefault(post.id, Hosted(post, created_at, created_at))
        if active and entry.post.body != post.body:
            entry.changes += (Change(int(now), editor or post, entry.post.body),)
        entry.post, entry.votes, entry.staged = post, votes, staged
        question = parent or entry
        if active:
            entry.active_at = question.active_at = int(now)
        return question

    def delete(self, post: Post) -> None:
        assert post.site and post.id is not None
        questions = self.sites[post.site]
        siblings = questions[post.question_id or 0].answers if post.kind == "answer" else questions
        del siblings[post.id]

    def migrate(self, question: Post, copy: Post, *, now: float) -> Hosted:
        """Move a question to another site. A stub stays, with no answers."""
        stub = self.add(question, now=now)
        stub.migrated_to, stub.answers = copy, {}
        return self.add(copy, now=now)


def _placeholder(answer: Post) -> Post:
    return Post(
        site=answer.site,
        id=answer.question_id or 0,
        title="Why does this question have no text?",
        body="<p>Only its answer was given, so the question is made up. Is there a better way?</p>",
        created_at=answer.created_at,
    )


def frame_of(question: Hosted) -> str:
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


def item_of(entry: Hosted, fields: Collection[str]) -> Json:
    """The API's item, with the default fields and those of a filter. What is unknown is absent."""
    post = entry.post
    item: Json = {
        "owner": _user(post),
        "score": entry.votes,
        "creation_date": entry.created_at,
        "last_activity_date": entry.active_at,
    }
    optional: Json = {"body": post.body, "title": post.title and escape(post.title), "link": post.link}
    if entry.changes:
        item["last_edit_date"], optional["last_editor"] = entry.changes[-1].at, _user(entry.changes[-1].by)
    if entry.staged:
        item["post_state"], optional["link"] = (
            "StagingGround",
            f"https://{post.site}/staging-ground/{post.id}",
        )
    if copy := entry.migrated_to:
        item["migrated_to"] = {"question_id": copy.id, "other_site": {"site_url": f"https://{copy.site}"}}
    if post.kind == "answer":
        item |= {"answer_id": post.id, "question_id": post.question_id or 0}
    else:
        item |= {"question_id": post.id, "answer_count": len(entry.answers), "tags": []}
        optional["answers"] = [item_of(answer, fields) for answer in entry.answers.values()]
    return item | {
        name: value for name, value in optional.items() if value and f"{post.kind}.{name}" in fields
    }


def revisions_of(entry: Hosted, fields: Collection[str]) -> list[Json]:
    """Newest first. The first text has no earlier body."""
    return [
        {"post_id": entry.post.id, "creation_date": at, "user": _user(by), "revision_type": "single_user"}
        | ({"last_body": last_body} if last_body and "revision.last_body" in fields else {})
        for at, by, last_body in reversed((Change(entry.created_at, entry.post, None), *entry.changes))
    ]


def _user(post: Post) -> Json:
    user = {
        "user_id": post.author_id,
        "account_id": post.account_id,
        "user_type": "does_not_exist" if post.author_id is None else "registered",
        "display_name": post.author and escape(post.author),
        "reputation": post.reputation,
    }
    return {name: value for name, value in user.items() if value is not None}
