"""Insults and keyboard mashing, which are too rare in the training data to be learned word by word."""

import numpy as np

from sdml.text.words import Array, WordList, Words

_RUDE = """
arsehole asshole assholes bastard bastards bitch bitches cocksucker cunt cunts dickhead dumbass fag faggot
faggots fuck fucker fuckers fucking idiot idiots moron morons motherfucker motherfuckers nigger niggers retard
retards shithead slut twat wanker whore
"""
_AIMED = "you your yours yourself u ur all off"
_REACH = 4


def insults(words: Words) -> Array:
    """For each text: 1 if a rude word is aimed at the reader; less if it is not, or if the text is long.

    >>> insults(Words(["Shut up, you m0ron", "Is moron a noun?", "You are kind"])).tolist()
    [1.0, 0.3, 0.0]
    """
    found = np.zeros(words.count)
    aimed = set(WordList.of(_AIMED).keys.tolist())
    for index in WordList.of(_RUDE).find(words)[0].tolist():
        text = words.text[index]
        near = words.keys[
            max(index - _REACH, words.firsts[text]) : min(index + _REACH, words.firsts[text + 1])
        ]
        found[text] = max(found[text], 0.3 if aimed.isdisjoint(near.tolist()) else 1)
    scaled: Array = found * np.minimum(50 / np.maximum(np.diff(words.firsts), 1), 1)
    return scaled


def on_few_keys(words: Words) -> Array:
    """Whether each text has 20 Latin letters or more, but at most six different ones.

    >>> on_few_keys(Words(["asdfsdfasdfasd fsdfdasdf", "It is as it is, and that is that", "aaa"])).tolist()
    [True, False, False]
    """
    letters = np.flatnonzero((words.codes >= ord("a")) & (words.codes <= ord("z")))
    borders = np.searchsorted(letters, words.borders)
    keys = np.append(np.uint32(1) << (words.codes[letters] - ord("a")), np.uint32(0))
    few: Array = (np.diff(borders) >= 20) & (
        np.bitwise_count(np.bitwise_or.reduceat(keys, borders[:-1])) <= 6
    )
    return few
