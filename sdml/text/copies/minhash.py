"""A text's sketch: a sample of its runs of letters, drawn so that like texts draw like samples.

This is MinHash with one permutation. Each run's hash names a bin and a value, and each bin keeps its least
value. Runs that are common in ordinary posts sort last, so they only fill the bins that no rare run reaches.
"""

import re
import zlib
from collections.abc import Sequence
from functools import cache
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sdml.text.words import Array

# Stored sketches are only valid for the code that made them. Raise this when a text's sketch changes.
SKETCHER = 1
COMMON_RUNS = Path(__file__).parent.parent / "data" / "common_runs.zlib"  # from scripts/fit_memory.py
# Runs of four or five letters told a campaign's posts from ordinary ones less well, and eight no better.
RUN = 6
LONGEST = 3000
# A text with fewer letters around its addresses is like another only if those are the very same.
FEWEST_LETTERS = 24
BINS, VALUE_BITS = 128, 15
HASHES = BINS << VALUE_BITS
COMMON, EMPTY = 1 << VALUE_BITS, 0xFFFF
# From this overlap on, two texts are near copies.
COPY = 0.5
# What a common run counts for in an overlap. Two short, plain texts can share many and be no copies.
COMMON_SHARE = 0.25
# A few shared runs mean little between two short texts, so each pair is taken to differ in this many more.
DOUBT = 20

# Without spaces, broken words read as whole ones. Without UTF-8's first bytes, a letter of an alphabet is one
# byte and a Chinese character is two, which is about what each tells.
_SKIPPED = bytes(byte for byte in range(256) if byte >= 0xC0 or (byte < 0x80 and not chr(byte).isalnum()))
_INDIC_OR_THAI_BLOCK = re.compile(b"\xe0.")
# Citing the same page is not being worded alike, and neither is leaving the editor's caption on a picture.
_ADDRESS, _PICTURE = re.compile(rb"https?://[!-~]*"), b"enter image description here"
_GAP = bytes(RUN - 1)
# The shift leaves only a run's own bytes in the product.
_MULTIPLIER = np.uint64((0x9E3779B97F4A7C15 >> 16 | 1) << 8 * (8 - RUN))


class Likeness(NamedTuple):
    """Two estimates of the share of their runs that two texts have in common."""

    overlap: Array  # of all runs; 1 for the same text
    resemblance: Array  # of the rare runs, with some doubt; near 0 for two ordinary posts


def sketch(texts: Sequence[str]) -> Array:
    """A row of `BINS` values for each text."""
    hashes, counts = run_hashes(texts)
    values = (hashes & (COMMON - 1)).astype(np.uint16) | _common().take(hashes).astype(
        np.uint16
    ) << VALUE_BITS
    cells = np.repeat(np.arange(len(texts)) * BINS, counts) + (hashes >> VALUE_BITS)
    sketches = np.full(len(texts) * BINS, EMPTY, np.uint16)
    np.minimum.at(sketches, cells, values)
    return sketches.reshape(-1, BINS)


def compare(first: Array, second: Array) -> Likeness:
    """How alike two lists of sketches are, row by row.

    >>> texts = ["Buy Zorblax pills today", "buy zorb lax PILLS, today!", "Why is the sky blue?"]
    >>> compare(sketch(texts[:1] * 2), sketch(texts[1:])).overlap.tolist()
    [1.0, 0.0]
    """
    least, same = np.minimum(first, second), first == second
    rare, filled = least < COMMON, least != EMPTY
    shared_rare, all_rare = (same & rare).sum(1), rare.sum(1)
    shared = shared_rare + COMMON_SHARE * ((same & filled).sum(1) - shared_rare)
    either = all_rare + COMMON_SHARE * (filled.sum(1) - all_rare)
    return Likeness(shared / either, shared_rare / (all_rare + DOUBT))


def run_hashes(texts: Sequence[str]) -> tuple[Array, Array]:
    """A hash below `HASHES` for each run of each text, and how many runs each text has."""
    letters = [_letters(text) for text in texts]
    counts = np.fromiter(map(len, letters), np.int64, len(letters)) + len(_GAP)
    runs = np.ndarray(int(counts.sum()), "<u8", _GAP.join([b"", *letters, bytes(8)]), strides=1)
    return (runs * _MULTIPLIER >> np.uint64(65 - HASHES.bit_length())).view(np.int64), counts


def _letters(text: str) -> bytes:
    written = text[:LONGEST].lower().encode(errors="replace")
    wording = _INDIC_OR_THAI_BLOCK.sub(b"", written) if b"\xe0" in written else written
    letters = _ADDRESS.sub(b"", wording).replace(_PICTURE, b"").translate(None, _SKIPPED)
    if len(letters) < FEWEST_LETTERS and (addresses := _ADDRESS.findall(written)):
        return letters + blake2b(b" ".join(addresses), digest_size=FEWEST_LETTERS).digest()
    return letters or written.strip()


@cache
def _common() -> Array:
    return np.unpackbits(np.frombuffer(zlib.decompress(COMMON_RUNS.read_bytes()), np.uint8))
