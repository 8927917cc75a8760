"""Which posts the daemon has flagged. Only an operator may say that those are ham."""

from sqlalchemy import Connection, select

from sdml.store.scanned import posts


def flagged_ids(connection: Connection, site: str) -> set[int]:
    query = select(posts.c.id).where(posts.c.site == site, posts.c.flagged_at.is_not(None))
    return set(connection.scalars(query.where(posts.c.label.is_distinct_from("ham"))))
