"""A language or a script that the site does not use, with a contact. Language alone is no evidence."""

import re

import numpy as np

from sdml.model.batch import Batch, once
from sdml.model.features.feature import Evidence, feature
from sdml.text.words import Array

# The first part of the host name of each site that is written in, or is about, a language other than English.
_MULTILINGUAL_SITES = frozenset(
    """
    pt es ja ru rus anime arabic buddhism chinese conlang esperanto french german hermeneutics hinduism islam
    italian japanese judaism korean latin linguistics portuguese russian spanish ukrainian
    """.split()  # noqa: SIM905
)
# Greek is left out, since formulas use it.
_OTHER_SCRIPT = re.compile(r"[\u0400-\u1cff\u2e80-\ud7ff]")
FOREIGN_LETTERS = 0.15  # of a pitch


def is_multilingual(site: str) -> bool:
    return site.partition(".")[0] in _MULTILINGUAL_SITES


@once
def in_english(batch: Batch) -> Array:
    """Whether each post's site is. Most are, so an unknown one is taken to be."""
    return np.array([not is_multilingual(reading.site) for reading in batch.readings], bool)


@feature("contact amid a script that the site does not use", group="contact", start=2)
def foreign_script(batch: Batch) -> Evidence:
    found = {}
    for each in batch.mentions:
        if in_english(batch)[each.post] and not (each.post in found or each.field.text.isascii()):
            pitch = each.pitch
            if len(_OTHER_SCRIPT.findall(pitch)) > FOREIGN_LETTERS * len(pitch):
                found[each.post] = each.value
    return Evidence.found(batch.size, found)


@feature("contact amid words that ordinary posts do not use", group="contact", start=1)
def foreign_words(batch: Batch) -> Evidence:
    return Evidence(batch.has("pitch") * in_english(batch) * (1 - batch.body.familiarity))


FEATURES = (foreign_script, foreign_words)
