"""How well known a domain is, from a packaged list that scripts/build_domains.py builds."""

from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

TABLE = Path(__file__).parent.parent / "data" / "popular_domains.npy"

OBSCURE = 0
VISITED = 1  # among the million sites that Chrome's users visit most
LARGE = 2  # with three or more hosts among those
WELL_KNOWN = 3  # among the 10,000 sites with most links to them
FAMOUS = 4  # that, and with ten or more hosts among Chrome's million

# An entry is 30 bits of a domain's hash and two of its tier. One obscure domain in 1,500 shares a hash.
_TIER = np.uint32(3)


def popularity(domain: str) -> int:
    """The tier of a registered domain, from OBSCURE to FAMOUS.

    >>> popularity("wikipedia.org") == FAMOUS, popularity("pills.example") == OBSCURE
    (True, True)
    """
    return int(popularities([domain])[0])


def popularities(domains: Iterable[str]) -> NDArray[np.int64]:
    hashes = _hashes(domains)
    nearest = _table().take(_table().searchsorted(hashes), mode="clip")
    return np.where(nearest & ~_TIER == hashes, (nearest & _TIER) + VISITED, OBSCURE).astype(np.int64)


def as_table(tiers: Mapping[str, int]) -> NDArray[np.uint32]:
    entries = np.sort(_hashes(tiers) | np.array([tier - VISITED for tier in tiers.values()], np.uint32))
    # Of two domains with one hash, the better known is more often the one that is meant.
    return np.asarray(entries[np.append(np.diff(entries & ~_TIER) > 0, True)], "<u4")


def _hashes(domains: Iterable[str]) -> NDArray[np.uint32]:
    return np.array([crc32(domain.encode(errors="replace")) for domain in domains], np.uint32) & ~_TIER


@cache
def _table() -> NDArray[np.uint32]:
    table: NDArray[np.uint32] = np.load(TABLE)
    return table
