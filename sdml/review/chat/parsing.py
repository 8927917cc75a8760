"""What a chat message asks of sdml. Pure."""

import re
from html import unescape
from typing import Literal, NamedTuple

from sdml.store.state.review.labels import Judgement

Word = Judgement | Literal["naa", "undo", "why"]
# SmokeDetector's words, and "undo". "tp-" is how metasmoke spells vandalism, but typed it is a silent "tp".
WORDS: dict[Word, str] = {
    "spam": "tp true tpu trueu k spam rude abusive offensive",
    "ham": "fp false fpu falseu f notspam",
    "other": "v vand",
    "naa": "naa n",
    "undo": "undo",
    "why": "why",
}
SILENT = {"k", "spam", "rude", "abusive", "offensive", "v", "vand", "f", "notspam", "n"}
FORCE = "-force"
_MEANINGS = {typed: word for word, spellings in WORDS.items() for typed in spellings.split()}


class ReplyWord(NamedTuple):
    word: Word
    silent: bool  # no confirmation is wanted; errors are still told
    force: bool


class ChatCommand(NamedTuple):
    name: str
    argument: str
    force: bool


def plain(content: str) -> str:
    """A message's text, from its HTML."""
    return unescape(re.sub(r"<[^<>]*>", "", content)).strip()


def reply_word(text: str) -> ReplyWord | None:
    """The first word of a reply, after the name that chat puts before it.

    >>> reply_word("@sdmlbot TPU-, a clear case")
    ReplyWord(word='spam', silent=True, force=False)
    >>> reply_word("@sdmlbot fp-force"), reply_word("@sdmlbot fine by me")
    (ReplyWord(word='ham', silent=False, force=True), None)
    """
    reply = re.match(rf"(?:@\S+\s+)?([a-z]+)({FORCE})?(-?)[^\w\s]*(?:\s|$)", text.lower())
    if not reply or reply[1] not in _MEANINGS:
        return None
    return ReplyWord(_MEANINGS[reply[1]], bool(reply[3]) or reply[1] in SILENT, bool(reply[2]))


def command(text: str, prefix: str) -> ChatCommand | None:
    """A prefix that ends in a letter or digit is a word of its own.

    >>> command("SDML block-force  phrase a b", "sdml"), command("sdmlish", "sdml")
    (ChatCommand(name='block', argument='phrase a b', force=True), None)
    >>> command("%%help", "%%")
    ChatCommand(name='help', argument='', force=False)
    """
    gap = r"\s+" if prefix[-1].isalnum() else r"\s*"
    found = re.fullmatch(rf"(?is){re.escape(prefix)}{gap}([a-z]+)({FORCE})?(?:\s+(.*))?", text.strip())
    return ChatCommand(found[1].lower(), found[3] or "", bool(found[2])) if found else None
