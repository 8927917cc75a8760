"""Carrying out what a chat user asks. A refusal is an `SdmlError`, whose words go back to them."""

from collections.abc import Sequence
from html import escape
from typing import NamedTuple

from sdml.errors import SdmlError
from sdml.post import Post
from sdml.review.chat import lines
from sdml.review.chat.lines import inert
from sdml.review.chat.list_commands import add_entry, remove_entry
from sdml.review.chat.parsing import FORCE, ChatCommand, ReplyWord
from sdml.review.desk import Desk
from sdml.review.wording import LABEL_WORDS, counted
from sdml.store.state.review.decisions import AlreadyDecided, TextChanged
from sdml.store.state.review.labels import Judgement

NAMES = {"help", "alive", "scan", "test", "watch", "block", "unwatch", "unblock"}
OPEN_TO_ALL = {"help", "alive", "why"}
HELP = (
    "Reply to a flag with tp, fp, naa, v, undo or why. Commands, after {prefix}: scan LINK, test TEXT, "
    "watch, block, unwatch or unblock KIND VALUE, alive."
)


class Response(NamedTuple):
    text: str
    posts: tuple[Post, ...] = ()  # what a reply to it labels


def answer_reply(desk: Desk, reply: ReplyWord, posts: Sequence[Post], who: str) -> Response | None:
    if reply.word == "why":
        found = desk.read(posts[0].site or "", posts[0].id or 0)
        if not found:
            raise SdmlError("That post is no longer stored.")
        return Response(lines.why_words(found[1].p_spam, found[1].clues), tuple(posts))
    if reply.word == "naa" and any(post.kind == "question" for post in posts):
        raise SdmlError("A question cannot be 'not an answer'.")
    label: Judgement | None = None if reply.word == "undo" else "other" if reply.word == "naa" else reply.word
    refusals = [refusal for post in posts if (refusal := _label(desk, post, label, who, reply.force))]
    done = f"{counted(len(posts) - len(refusals), 'post')} marked {LABEL_WORDS[label]}."
    if refusals:
        return Response(f"{done} {refusals[0]}" if len(posts) > 1 else refusals[0], tuple(posts))
    return None if reply.silent else Response(done, tuple(posts))


def answer_command(desk: Desk, command: ChatCommand, who: str) -> Response:
    match command.name:
        case "help":
            return Response(HELP.format(prefix=desk.settings.chat.prefix))
        case "alive":
            return Response("Yes, and listening.")
        case "scan":
            return _scan(desk, command.argument)
        case "test" if command.argument:
            score = desk.explain(Post(body=f"<p>{escape(command.argument, quote=False)}</p>"))
            return Response(lines.score_words(score.p_spam, score.verdict, score.clues))
        case "watch" | "block":
            return Response(inert(add_entry(desk, command, who), 400))
        case "unwatch" | "unblock":
            return Response(inert(remove_entry(desk, command), 400))
    return Response(f"That is not understood. {HELP.format(prefix=desk.settings.chat.prefix)}")


def _label(desk: Desk, post: Post, label: Judgement | None, who: str, force: bool) -> str | None:
    """Why the post was not labelled, if it was not."""
    try:
        desk.label(post, label, who=who, override=force)
    except TextChanged:
        return f"The post on {lines.link(post)} has changed since that message. Scan it, and reply to that."
    except AlreadyDecided as error:
        [theirs, *_] = error.theirs
        return (
            f"{inert(theirs.who, 60)} has marked the post on {lines.link(post)} {LABEL_WORDS[theirs.label]}. "
            f"To overrule that, end your word with {FORCE}."
        )
    return None


def _scan(desk: Desk, address: str) -> Response:
    item, failure = desk.look_up(address, afresh=True)
    stale = " This is the stored copy: the site did not give the post." * bool(failure)
    score = lines.score_words(item.p_spam, item.verdict, item.clues)
    return Response(f"{lines.link(item.post)}: {lines.about(item.post, 60)}.{stale} {score}", (item.post,))
