"""The lists' key in the terminal's queue."""

from dataclasses import dataclass

from sdml.post import Post
from sdml.review.lists.contact_blocking import block_contacts, offers
from sdml.store.database import Storage
from sdml.text.reading import read


@dataclass(frozen=True)
class ListKeys:
    storage: Storage
    who: str
    help: str = "b block contacts"

    def press(self, key: str, post: Post | None) -> str | None:
        if key != "b" or not post:
            return None
        with self.storage.state.read() as connection:
            safe = [offer.contact for offer in offers(connection, read(post)) if not offer.doubt]
        return block_contacts(self.storage, safe, self.who) if safe else "This post has no contact to block."

    def status(self) -> str:
        return ""
