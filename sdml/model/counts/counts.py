"""Counting tokens. Counts add and subtract, so a post can be learned and unlearned exactly."""

from collections.abc import Sequence

import numpy as np

from sdml.model.counts.tables import PLACE_BITS, Table, add_tables, distinct
from sdml.text.reading import BODY, TITLE, Field, Reading
from sdml.text.tokens import WORD_FAMILIES
from sdml.text.words import Array, Words, combine, name_keys

# Each table has four columns: how many ham titles, spam titles, ham bodies and spam bodies have the token.
Counts = dict[str, Table]
TABLES = (*WORD_FAMILIES, "site word", "contact", "total")
# A reputation falls in the bin after the last edge that it reaches.
REPUTATION_EDGES = (2, 11, 50, 102, 1000)


def no_counts() -> Counts:
    return {name: Table(np.zeros(0, np.uint64), np.zeros((0, 4), np.int32)) for name in TABLES}


def add_counts(parts: Sequence[Counts]) -> Counts:
    return {name: add_tables([part[name] for part in [no_counts(), *parts]]) for name in TABLES}


def negated(counts: Counts) -> Counts:
    return {name: Table(table.keys, -table.values) for name, table in counts.items()}


def scaled(counts: Counts, shares: Array) -> Counts:
    """The counts with each column of the words and pairs, and of their totals, times its share."""
    tables = {name: Table(counts[name].keys, counts[name].values * shares) for name in WORD_FAMILIES}
    keys, values = counts["total"].keys, counts["total"].values
    of_families = np.isin(keys, name_keys(list(WORD_FAMILIES)) >> PLACE_BITS)
    return counts | tables | {"total": Table(keys, np.where(of_families[:, None], values * shares, values))}


def count(readings: Sequence[Reading], spam: Array, names: dict[int, str] | None = None) -> Counts:
    """The counts of one batch. `names` gains the spelling of each word that it lacks."""
    parts = [_count_field(readings, spam, field, names) for field in (TITLE, BODY)]
    known = [index for index, reading in enumerate(readings) if reading.reputation is not None]
    bins = reputation_bins(np.array([readings[index].reputation for index in known], float))
    reputations = _tally(name_keys([f"reputation:{each}" for each in bins]), spam[known].astype(int))
    return add_counts([*parts, no_counts() | {"total": reputations}])


def reputation_bins(reputations: Array) -> Array:
    return np.searchsorted(REPUTATION_EDGES, reputations, "right")


def site_word_keys(words: Array, sites: Array) -> Array:
    return combine(words, sites) >> PLACE_BITS


def add_names(names: dict[int, str], more: dict[int, str]) -> None:
    """Name words by their keys. `p1lls` and `pills` share a key, and the plain spelling names it."""
    names.update({key: name for key, name in more.items() if key not in names or name.isalpha()})


def _count_field(
    readings: Sequence[Reading], spam: Array, field: int, names: dict[int, str] | None
) -> Counts:
    present = [index for index, reading in enumerate(readings) if reading.field(field).text]
    fields = [readings[index].field(field) for index in present]
    sites = [readings[index].site for index in present]
    column = 2 * field + spam[present].astype(int)
    words = Words([each.text for each in fields])
    counts, totals = no_counts(), []
    for family, tokenize in WORD_FAMILIES.items():
        found = distinct(tokenize(words).keys, words.text)
        counts[family] = Table(found.keys, _by_column(found.token, column[found.text], len(found.keys)))
        totals.append(Table(name_keys([family]) >> PLACE_BITS, counts[family].values.sum(0, np.int32)[None]))
        if family != "word":
            continue
        ordinary = (np.array([bool(site) for site in sites], bool) & (column % 2 == 0))[found.text]
        text = found.text[ordinary]
        site_keys = name_keys([f"site:{site}" for site in sites])[text]
        on_site = site_word_keys(found.keys[found.token[ordinary]], site_keys)
        counts["site word"] = _tally(on_site << PLACE_BITS, column[text])
        totals.append(_tally(site_keys, column[text]))
        if names is not None:
            first = np.empty(len(found.keys), int)
            first[found.token[::-1]] = found.place[::-1]  # backwards, since the last write stays
            add_names(names, dict(zip(found.keys.tolist(), words.spell(first), strict=True)))
    contacts = [_counted_contacts(each) for each in fields]
    keys = name_keys([contact for some in contacts for contact in some])
    counts["contact"] = _tally(keys, np.repeat(column, [len(some) for some in contacts]))
    return counts | {"total": add_tables(totals)}


def _counted_contacts(field: Field) -> set[str]:
    """A page on a shared host is a contact of its own, and also shows that the host is used."""
    return {*field.contacts, *(f"domain:{link.domain}" for link in field.links)}


def _tally(keys: Array, column: Array) -> Table:
    different, token = np.unique(keys >> PLACE_BITS, return_inverse=True)
    return Table(different, _by_column(token, column, len(different)))


def _by_column(token: Array, column: Array, tokens: int) -> Array:
    return np.bincount(4 * token + column, minlength=4 * tokens).astype(np.int32).reshape(tokens, 4)
