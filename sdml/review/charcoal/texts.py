"""Whether Charcoal and sdml have judged the same text. Pure."""

from sdml.post import Post
from sdml.text.markup import read_body


def same_text(one: Post, other: Post) -> bool:
    """metasmoke stores a post with its entities decoded, so the two copies' markup differs.

    >>> same_text(Post(body="<p>If <code>a &lt; b</code></p>"), Post(body="<p>If <code>a < b</code></p> "))
    True
    >>> same_text(Post(body="<p>Thanks</p>"), Post(body='<p><a href="https://spam.example">Thanks</a></p>'))
    False
    """
    return _words(one) == _words(other)


def _words(post: Post) -> list[str]:
    return f"{post.own_title} {read_body(post.body or '').text}".split()
