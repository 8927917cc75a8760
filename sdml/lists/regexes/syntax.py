"""A regex's parse tree."""

from importlib import import_module
from typing import Any

import regex

# The parser is not part of the library's public interface, but no other reads a pattern exactly as it does.
nodes: Any = import_module("regex._regex_core")

# SmokeDetector's entries can say \L<city>. Its own list is in its source, and this one is of the same kind.
_CITIES = """Agra Ahmedabad Ajmer Allahabad Amritsar Andheri Bandra Bangalore Bengaluru Bhopal Bhubaneswar
Chandigarh Chennai Coimbatore Dehradun Delhi Dubai Dwarka Faridabad Ghaziabad Goa Gurgaon Gurugram Guwahati
Hyderabad Indore Islamabad Jaipur Jalandhar Jodhpur Kanpur Karachi Kochi Kolkata Lahore Lucknow Ludhiana
Manali Mohali Mumbai Mysore Nagpur Nashik Noida Patna Pune Raipur Rajkot Ranchi Shimla Surat Thane Udaipur
Vadodara Varanasi Visakhapatnam"""
NAMED_LISTS: dict[str, Any] = {"city": _CITIES.split()}
# These flags give \w and \b other meanings, and version 1 lets one letter match two.
_UNUSUAL = regex.compile(r"\(\?[\w-]*(?:[aLf]|V1)[\w-]*[:)]")


def parse(pattern: str, flags: int = regex.IGNORECASE) -> Any:
    source = nodes.Source(pattern)
    info = nodes.Info(flags, source.char_type, NAMED_LISTS)
    info.guess_encoding = regex.UNICODE
    try:
        return nodes._parse_pattern(source, info)
    except nodes._UnscopedFlagSet:
        return parse(pattern, info.global_flags)


def has_usual_flags(pattern: str) -> bool:
    """Needles and outlines hold only for such a pattern."""
    return not _UNUSUAL.search(pattern)


def least_repeats(node: Any) -> int:
    """The largest product of nested repeats' least counts."""
    inside = [*getattr(node, "items", ()), *getattr(node, "branches", ())]
    inside += [getattr(node, name) for name in ("subpattern", "yes_item", "no_item") if hasattr(node, name)]
    return int(max(getattr(node, "min_count", 1), 1) * max(map(least_repeats, inside), default=1))
