"""Telling a host that is written with no scheme from a file's name, an attribute or a missing space."""

from sdml.text.patterns import lazy
from sdml.text.urls.hosts import SECOND_LEVELS
from sdml.text.urls.shared_hosts import is_shared

# Most endings are also words, attributes or file types, as in "user.name". These seldom are.
_SURE_ENDINGS = frozenset(["com", "org", "net", "biz", "edu", "gov", "xyz", "ru", "uk", "example", "рф"])
# These are too, but seldom in prose and after a long name.
_LIKELY = """info io co us ca au nz za de fr nl eu ch dk fi cz hu ro es br mx ua kz vn cn jp kr tw hk sg
    pk ng ke ae ir tv gg ly ai club online shop store site website tech vip casino bet icu xxx agency"""
_LIKELY_ENDINGS = frozenset(_LIKELY.split())
# These are English words, so only a name that is none will do.
_WORD_ENDINGS = frozenset(["in", "me", "live", "life", "top", "pro"])
_SOURCE_FILES = ("py", "sh", "md", "rs", "java")
_OTHER_FILES = "pl pm so cc ps ml mk am ac zip mov tf cab pub app run data map save"
_FILE_TYPES = frozenset([*_SOURCE_FILES, *_OTHER_FILES.split()])
# Libraries that are named like a domain, and words that come before "dot com".
_NO_NAMES = """asp vb ado json dot java javax system self c f ml the a an and or of in to for is my
    your this that with from on it as at by"""
_NOT_A_NAME = frozenset(_NO_NAMES.split())
# A package's name runs backwards.
_ROOTS = "com.", "org.", "java.", "android.", "system."
# What comes before a file's name, a variable's or the rest of an identifier.
_IN_A_NAME = lazy(r"(?:[/\\$]|\w_)\Z")

HINTED_ENDINGS = "|".join(sorted(_SURE_ENDINGS | _LIKELY_ENDINGS | _WORD_ENDINGS))


def is_address(text: str, start: int, dot: int, end: int, *, in_code: bool, doubtful: bool) -> bool:
    """Whether a name with a real ending and no scheme is meant as an address.

    It runs from `start` to `end` in the text, and `dot` is its last dot.
    """
    names, written_ending = text[start:dot].lower(), text[dot + 1 : end]
    ending, name = written_ending.lower(), names.rpartition(".")[2]
    has_path = text[end : end + 1] == "/"
    if names.startswith("www.") or (has_path and is_shared(f"{names}.{ending}")):
        return True
    if _IN_A_NAME.search(text, max(start - 2, 0), start) or name in _NOT_A_NAME or names.startswith(_ROOTS):
        return False
    if text[end : end + 1] == "(" and (in_code or ending != "com"):  # a call
        return False
    if ending in (_SOURCE_FILES if doubtful else _FILE_TYPES):
        return False
    if ending in ("com", "org", "example"):
        return (len(name) > 1 and ending != "example") or written_ending == "example"
    if name in SECOND_LEVELS:
        return len(ending) == 2 and "." in names
    # "Json.NET", "System.IO" and "the end.It" change case at the dot.
    is_styled = (text[start:end].isupper() and len(name) > 5) or (doubtful and written_ending.istitle())
    if not (written_ending.islower() or is_styled):
        return False
    if ending in _SURE_ENDINGS or doubtful:
        return len(name) > 2
    if in_code or len(name) < 4 or name.isdigit():
        return False
    return (
        has_path or ending in _LIKELY_ENDINGS or (ending in _WORD_ENDINGS and (len(name) > 13 or "-" in name))
    )
