"""Finding the ways in which a text offers to reach someone: links, addresses, phone numbers and handles."""

import re

from sdml.post import Post
from sdml.text.hosts import registered_domain as registered_domain
from sdml.text.phones import phone_key as _phone_key


def contacts_of(post: Post) -> list[str]:
    from sdml.text.reading import read

    return sorted(read(post).contacts)


def find_contacts(text: str) -> set[str]:
    from sdml.text.reading import as_field

    return set(as_field(text).contacts)


def hosts_in(text: str) -> list[str]:
    from sdml.text.reading import as_field

    written = re.findall(r"://(?:[^\s/@]{1,64}@)?([\w-]{1,63}(?:\.[\w-]{1,63}){1,8})", text)
    return written + [link.host for link in as_field(text).links]


def phone_key(number: str) -> str:
    return _phone_key(number) or ""
