"""Working out a regex's needles from its parse tree."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from sdml.lists.matching.needles import squeeze
from sdml.lists.regexes.syntax import nodes

MOST_ALTERNATIVES = 24
MOST_GROUPS = 3
_NO_WORD = {nodes.CHARSET_ESCAPES[name].value for name in "sh"}
_WORD = nodes.CHARSET_ESCAPES["w"].value
_NOTHING = frozenset([""])


def needles_of_tree(tree: Any) -> str:
    groups = sorted(set(_summary(tree).all_groups()), key=lambda group: (-_worth(group), sorted(group)))
    return " ".join("|".join(sorted(group)) for group in groups[:MOST_GROUPS])


class _Summary(NamedTuple):
    """What is known of the squeezed text that a part of a regex matches."""

    exactly: frozenset[str] | None = None  # all that it can be, if that is little
    groups: tuple[frozenset[str], ...] = ()  # the field holds one of each

    def all_groups(self) -> list[frozenset[str]]:
        groups = (*self.groups, self.exactly or _NOTHING)
        return [_shortest(group) for group in groups if "" not in group]


def _summary(node: Any) -> _Summary:
    """Any construct that is not named here may match anything."""
    if isinstance(node, nodes.Sequence):
        return _in_sequence(map(_summary, node.items))
    if isinstance(node, nodes.Branch):
        return _one_of([_summary(branch) for branch in node.branches])
    if isinstance(node, nodes.Group | nodes.Atomic):
        return _summary(node.subpattern)
    if isinstance(node, nodes.GreedyRepeat):
        return _repeated(_summary(node.subpattern), node.min_count, node.max_count)
    if isinstance(node, nodes.LookAround):
        return _Summary(_NOTHING, tuple(_summary(node.subpattern).all_groups()) if node.positive else ())
    if isinstance(node, nodes.ZeroWidthBase):
        return _Summary(_NOTHING)
    if isinstance(node, nodes.Property):
        no_word = node.value in _NO_WORD if node.positive else node.value == _WORD
        return _Summary(_NOTHING if no_word else None)
    if isinstance(node, nodes.Character) and node.positive:
        return _Summary(frozenset([squeeze(chr(node.value))]))
    if isinstance(node, nodes.Range) and node.positive and node.upper - node.lower < 4:
        return _Summary(frozenset(squeeze(chr(code)) for code in range(node.lower, node.upper + 1)))
    if isinstance(node, nodes.SetUnion) and node.positive:
        return _one_of([_summary(item) for item in node.items])
    return _Summary()


def _in_sequence(parts: Iterable[_Summary]) -> _Summary:
    run, whole = _NOTHING, True
    groups: list[frozenset[str]] = []
    for part in parts:
        groups += part.groups
        if part.exactly is not None and len(run) * len(part.exactly) <= MOST_ALTERNATIVES:
            run = frozenset(start + end for start in run for end in part.exactly)
        else:
            groups.append(run)
            run, whole = part.exactly or _NOTHING, False
    return _Summary(run, tuple(groups)) if whole else _Summary(None, (*groups, run))


def _one_of(branches: list[_Summary]) -> _Summary:
    if all(branch.exactly is not None and not branch.groups for branch in branches):
        return _Summary(frozenset().union(*(branch.exactly or () for branch in branches)))
    best = [max(branch.all_groups(), key=_worth, default=_NOTHING) for branch in branches]
    return _Summary(None, (frozenset().union(*best),))


def _repeated(part: _Summary, least: int, most: int | None) -> _Summary:
    groups = part.groups if least else ()
    if part.exactly == _NOTHING:
        return _Summary(_NOTHING, groups)
    if most == 1 and part.exactly is not None:
        return _Summary(part.exactly if least else part.exactly | _NOTHING, groups)
    return _Summary(None, tuple(part.all_groups()) if least else ())


def _shortest(group: frozenset[str]) -> frozenset[str]:
    """Text that holds `pills` holds `pill` too."""
    return frozenset(one for one in group if not any(other in one for other in group if other != one))


def _worth(group: frozenset[str]) -> float:
    return min(len(needle.encode()) for needle in group) - len(group) / 100
