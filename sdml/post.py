"""The one shape that every source yields."""

from datetime import datetime
from hashlib import blake2b
from typing import Literal

import msgspec

Kind = Literal["question", "answer"]
Label = Literal["spam", "ham"]

# From here on an author has had several upvotes, or is trusted on another site (which gives 101).
ESTABLISHED_REPUTATION = 50


class Post(msgspec.Struct, frozen=True, kw_only=True, gc=False):
    """A question or an answer. `title` is plain text, `body` is HTML and `created_at` is in UTC."""

    site: str | None = None
    id: int | None = None
    kind: Kind = "question"
    question_id: int | None = None
    title: str | None = None
    body: str | None = None
    author: str | None = None
    author_id: int | None = None
    account_id: int | None = None  # the author's on the whole network
    reputation: int | None = None
    created_at: datetime | None = None
    label: Label | None = None

    @property
    def own_title(self) -> str:
        """The title that this post's author wrote: an answer only carries its question's."""
        return (self.title or "") if self.kind == "question" else ""

    @property
    def text_hash(self) -> str:
        """Changes when, and only when, the scored text does."""
        text = f"{self.own_title}\0{self.body or ''}"
        return blake2b(text.encode(errors="replace"), digest_size=12).hexdigest()

    @property
    def key(self) -> str:
        """What identifies the post: its site and id or, without both, its content.

        >>> Post(site="superuser.com", id=12, title="Hello").key
        'superuser.com/12'
        """
        return f"{self.site}/{self.id}" if self.site and self.id is not None else self.text_hash

    @property
    def link(self) -> str | None:
        """The post's address.

        >>> Post(site="superuser.com", id=12, kind="answer", body="Hello").link
        'https://superuser.com/a/12'
        """
        if not self.site or self.id is None:
            return None
        return f"https://{self.site}/{'a' if self.kind == 'answer' else 'questions'}/{self.id}"

    @property
    def by_established_author(self) -> bool:
        return (self.reputation or 0) >= ESTABLISHED_REPUTATION
