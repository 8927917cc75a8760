"""Regular expressions that are compiled when first used. Most posts need few, and all would take 30 ms."""

import re
from typing import Any, cast


class _Lazy:
    def __init__(self, pattern: str, flags: int) -> None:
        self._pattern, self._flags = pattern, flags

    def __getattr__(self, name: str) -> Any:
        # Once it is set, the attribute is found without this method.
        setattr(self, name, value := getattr(re.compile(self._pattern, self._flags), name))
        return value


def lazy(pattern: str, flags: int = 0) -> re.Pattern[str]:
    return cast(re.Pattern[str], _Lazy(pattern, flags))
