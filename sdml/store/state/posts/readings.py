"""What sdml read in each scanned post, kept so that search and the lists' previews need parse no HTML."""

from collections.abc import Mapping

from sqlalchemy import Column, Connection, Integer, MetaData, Table, Text

from sdml.post import Post
from sdml.text.folding import fold
from sdml.text.reading import Reading, read
from sdml.text.urls.hosts import registered_domain

_metadata = MetaData()
# All in plain lower-case letters. Triggers keep the full-text index `words`, and forget an expired post.
readings = Table(
    "readings",
    _metadata,
    Column("seq", Integer, primary_key=True),  # the scanned post's
    Column("title", Text),  # for an answer, its question's
    Column("author", Text),
    Column("body", Text),
)
post_contacts = Table(
    "post_contacts",
    _metadata,
    Column("contact", Text, primary_key=True),  # as in `Reading.contacts`, or `host:` and a name
    Column("seq", Integer, primary_key=True),
)


def record(connection: Connection, posts: Mapping[int, Post]) -> None:
    """Read posts, given by their `seq`, and store that in the place of any earlier reading."""
    if not posts:
        return
    texts, contacts = [], []
    for seq, post in posts.items():
        reading = read(post)
        title = reading.title.text.lower() or fold(post.title or "")
        author, body = fold(post.author or ""), reading.body.text.lower()
        texts.append({"seq": seq, "title": title, "author": author, "body": body})
        contacts += [{"contact": contact, "seq": seq} for contact in _findable_by(reading)]
    connection.execute(readings.delete().where(readings.c.seq.in_(posts)))
    connection.execute(readings.insert(), texts)
    if contacts:
        connection.execute(post_contacts.insert(), contacts)


def contacts_for(host: str) -> tuple[str, ...]:
    """A post has one of these if it links to, names or gives an address at this host or one under it."""
    return f"domain:{host}", f"host:{host}"


def _findable_by(reading: Reading) -> set[str]:
    contacts = reading.contacts
    hosts = {link.host for link in reading.links}
    hosts.update(contact.rpartition("@")[2] for contact in contacts if contact.startswith("email:"))
    for host in hosts:
        domain = registered_domain(host) or host
        while len(host := host.removeprefix("www.")) >= len(domain):
            if f"domain:{host}" not in contacts:
                contacts.add(f"host:{host}")
            host = host.partition(".")[2]
    return contacts
