"""The paragraph around a place in a text. An advert that is put into honest text has one of its own."""

import re

from sdml.model.views.view import one_line
from sdml.text.markup import CODE_FOLLOWS

# In characters. A link on a line of its own belongs to the paragraph before it.
SHORTEST_LEAD = 30
_BORDER = "\n\n"
_ADDRESS = re.compile(r"https?://\S+")
_REST_OF_A_WORD = re.compile(r"[a-zA-Z]{1,20}")


def paragraph(text: str, place: int, reach: int) -> str:
    r"""Its whole words within `reach` characters of the place, on one side of the border of prose and code.

    >>> text = "Reboot.\n\nWe sell the cheapest pills in town:\n\nhttps://pills.example/ now\n\nBye."
    >>> paragraph(text, text.index(" now"), 300)
    'We sell the cheapest pills in town: ^ now'
    """
    start = _word_end(text, place - reach) if place > reach else 0
    before = without_addresses(text[start:place].rpartition(CODE_FOLLOWS)[2])
    after = text[place : _word_end(text, place + reach)].partition(CODE_FOLLOWS)[0]
    lead = before[before.rfind(_BORDER, 0, -SHORTEST_LEAD) + 1 :]
    return one_line(lead + without_addresses(after.partition(_BORDER)[0]))


def without_addresses(text: str) -> str:
    """A mark stands for each address. The anchor reads those, and their many pieces would drown the words."""
    return _ADDRESS.sub("^", text) if "://" in text else text


def _word_end(text: str, place: int) -> int:
    rest = _REST_OF_A_WORD.match(text, place)
    return rest.end() if rest else place
