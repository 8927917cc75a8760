"""Counting tokens. Counts add and subtract, so a post can be learned and unlearned exactly."""

from collections.abc import Sequence

import numpy as np

from sdml.model.measures import BODY_MEASURES, bin_of, measure_bodies
from sdml.model.tables import PLACE_BITS, Table, add_tables, distinct
from sdml.text.languages import LANGUAGES, languages_of
from sdml.text.reading import BODY, TITLE, Reading
from sdml.text.tokens import FAMILIES
from sdml.text.words import Array, Words, combine, name_keys

# A table for each family of tokens, and: "site word", "contact" and "total". Its four columns say how many
# ham titles, spam titles, ham bodies and spam bodies have the token.
Counts = dict[str, Table]
TABLES = (*FAMILIES, "site word", "contact", "total")
WORD_FAMILIES = ("word", "pair")
# Shapes and spellings are many, so only this much of a body's start is counted in them.
OPENING_CHARACTERS = 400


def no_counts() -> Counts:
    return {name: Table(np.zeros(0, np.uint64), np.zeros((0, 4), np.int32)) for name in TABLES}


def add_counts(parts: Sequence[Counts]) -> Counts:
    return {name: add_tables([part[name] for part in [no_counts(), *parts]]) for name in TABLES}


def negated(counts: Counts) -> Counts:
    return {name: Table(table.keys, -table.values) for name, table in counts.items()}


def count(readings: Sequence[Reading], spam: Array, names: dict[int, str] | None = None) -> Counts:
    """The counts of one batch. `names` gains the spelling of each word that it lacks."""
    parts = [_count_field(readings, spam, field, names) for field in (TITLE, BODY)]
    known = [index for index, reading in enumerate(readings) if reading.reputation is not None]
    bins = bin_of("reputation", np.array([readings[index].reputation for index in known], float))
    reputations = _tally(name_keys([f"reputation:{each}" for each in bins]), spam[known].astype(int))
    return add_counts([*parts, no_counts() | {"total": reputations}])


def one_line(text: str) -> str:
    return " ".join(text.split())


def site_word_keys(words: Array, sites: Array) -> Array:
    return combine(words, sites) >> PLACE_BITS


def _count_field(
    readings: Sequence[Reading], spam: Array, field: int, names: dict[int, str] | None
) -> Counts:
    present = [index for index, reading in enumerate(readings) if reading.field(field).text]
    fields = [readings[index].field(field) for index in present]
    sites = [readings[index].site for index in present]
    column = 2 * field + spam[present].astype(int)
    whole = Words([each.text for each in fields])
    opening = Words([one_line(each.text[:OPENING_CHARACTERS]) for each in fields])
    counts = no_counts()
    totals = [_tally(name_keys([f"language:{name}" for name in LANGUAGES])[languages_of(opening)], column)]
    for family, tokenize in FAMILIES.items():
        tokens = tokenize(whole if family in WORD_FAMILIES else opening)
        found = distinct(tokens.keys, tokens.text)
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
        if field == BODY:
            values = measure_bodies(fields, whole, found)
            for name, value in zip(BODY_MEASURES, values.T, strict=True):
                known = ~np.isnan(value)
                totals.append(
                    _tally(
                        name_keys([f"{name}:{each}" for each in bin_of(name, value[known])]), column[known]
                    )
                )
        if names is not None:
            first = np.empty(len(found.keys), int)
            first[found.token[::-1]] = found.place[::-1]  # backwards, since the last write stays
            add_names(names, dict(zip(found.keys.tolist(), whole.spell(first), strict=True)))
    contacts = name_keys([contact for each in fields for contact in each.contacts])
    counts["contact"] = _tally(contacts, np.repeat(column, [len(each.contacts) for each in fields]))
    return counts | {"total": add_tables(totals)}


def add_names(names: dict[int, str], more: dict[int, str]) -> None:
    """Name words by their keys. `p1lls` and `pills` share a key, and the plain spelling names it."""
    names.update({key: name for key, name in more.items() if key not in names or name.isalpha()})


def _tally(keys: Array, column: Array) -> Table:
    different, token = np.unique(keys >> PLACE_BITS, return_inverse=True)
    return Table(different, _by_column(token, column, len(different)))


def _by_column(token: Array, column: Array, tokens: int) -> Array:
    return np.bincount(4 * token + column, minlength=4 * tokens).astype(np.int32).reshape(tokens, 4)
