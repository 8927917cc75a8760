"""Insults, keyboard mashing and disguised letters, which are too rare to be learned word by word."""

import re

import numpy as np
from msgspec.structs import replace

from sdml.model.batch import Batch
from sdml.model.features.feature import Evidence, feature
from sdml.model.views.view import LONGEST_CLUE, one_line
from sdml.text.reading import Reading, read
from sdml.text.words import WordList

_RUDE = """
arsehole asshole assholes bastard bastards bitch bitches cocksucker cunt cunts dickhead dumbass fag faggot
faggots fuck fucker fuckers fucking idiot idiots moron morons motherfucker motherfuckers nigger niggers retard
retards shithead slut twat wanker whore
"""
# "*" is a rude word. One that goes on with "the" or "your" is a verb, as in "retard the timing".
_AIMED = re.compile(
    r"\b(?:you|u|ur|youre)(?: ' re| are| r)?(?: (?:all|a|an|such|just|so|stupid|dumb|little))*"
    r" \*(?! (?:the|your|it)\b)"
    r"|\* (?:you|u|off|yourself)\b(?! [a-z])"
)
_QUOTED = re.compile(r"\"[^\"]*\"|\B'[^']*'\B|<<[^>]*>>")
# Markup sets off words that a post only mentions, as quotation marks do.
_SET_OFF = re.compile(r"<(blockquote|code|em|i)\b(?:[^<]++|<(?!/?\1\b))*+</\1>")
# A repeating decimal or a long sum is on a few keys too.
_FORMULA = re.compile(r"\$|\d[.,+=]\d")
# A longer post has more to it than the insult.
LONGEST_INSULT = 300
FEWEST_CHARACTERS = 20
MOST_KEYS, FEWEST_VOWELS, FEWEST_NEW_PIECES = 6, 0.15, 0.35


@feature("insult", group="abuse", start=7)
def insult(batch: Batch) -> Evidence:
    """A rude word that is aimed at the reader, and is not quoted."""
    found = {}
    for view in (batch.title.view, batch.body.view):
        words = view.words
        rude = WordList.of(_RUDE).find(words)[0]
        for text in sorted(set(words.text[rude].tolist())):
            start, end = words.borders[text : text + 2]
            if end - start <= LONGEST_INSULT:
                spelled = words.spell(rude[words.text[rude] == text])
                post = int(view.owners[text])
                if _is_aimed(_own_words(batch.readings[post], view.field), spelled):
                    found[post] = spelled[0]
    return Evidence.found(batch.size, found)


def _own_words(reading: Reading, field: int) -> str:
    """The text without what it quotes. Where that is all of it, it quotes nobody."""
    body, set_off = _SET_OFF.subn(" ", reading.post.body or "")
    rest = read(replace(reading.post, body=body)) if set_off else reading
    text = _QUOTED.sub("", rest.field(field).text)
    return text if any(map(str.isalpha, text)) else reading.field(field).text


def _is_aimed(text: str, rude: list[str]) -> bool:
    pieces = re.findall(r"\w+|\S", text.lower())
    return bool(_AIMED.search(" ".join("*" if piece in rude else piece for piece in pieces)))


@feature("gibberish", group="abuse", start=7)
def gibberish(batch: Batch) -> Evidence:
    """A title or a body of a few words at most, on a few keys, without vowels, or repeating itself."""
    found = {}
    for view in (batch.title.view, batch.body.view):
        for text in np.flatnonzero(view.sizes <= MOST_KEYS).tolist():
            post, (start, end) = int(view.owners[text]), view.words.borders[text : text + 2]
            reading = batch.readings[post]
            if (
                not reading.links
                and "<code" not in (reading.post.body or "")
                and _is_mashed(view.words.joined[start:end])
            ):
                found[post] = one_line(view.texts[text][:LONGEST_CLUE])
    return Evidence.found(batch.size, found)


def _is_mashed(text: str) -> bool:
    """
    >>> texts = "." * 30, "WhatWhat" * 9, "qwkjzx hvbnqj xzkqwv jqzxkh", "Use a spooler instead of it"
    >>> [_is_mashed(text) for text in texts]
    [True, True, True, False]
    """
    keys = "".join(text[:2000].lower().split())
    if len(keys) < FEWEST_CHARACTERS or _FORMULA.search(keys):
        return False
    pieces = {keys[start : start + 3] for start in range(min(len(keys), 200) - 2)}
    return (
        len(set(keys)) <= MOST_KEYS
        or len(pieces) < FEWEST_NEW_PIECES * min(len(keys), 200)
        or (keys.isascii() and keys.isalpha() and sum(map(keys.count, "aeiouy")) < FEWEST_VOWELS * len(keys))
    )


@feature("disguised letters", group="contact", start=1.5)
def disguises(batch: Batch) -> Evidence:
    return Evidence(
        np.log1p(np.minimum([each.title.disguises + each.body.disguises for each in batch.readings], 5))
    )


FEATURES = (insult, gibberish, disguises)
