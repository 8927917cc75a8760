"""Both sources of training posts, one after the other."""

import sys
from collections.abc import Callable

from sdml.errors import SdmlError
from sdml.pipeline.fetching.metasmoke import fetch_metasmoke
from sdml.pipeline.fetching.ordinary import fetch_ordinary
from sdml.pipeline.tally import Tally
from sdml.settings import Settings
from sdml.sources.metasmoke.api import NO_KEY
from sdml.store.database import Storage


def fetch_all(settings: Settings, storage: Storage, show: Callable[[Tally], None]) -> None:
    """A source that fails does not keep the other from running. Its error is raised at the end."""
    fetches: list[Callable[[Settings, Storage], Tally]] = [fetch_ordinary]
    if settings.metasmoke.key:
        fetches.insert(0, fetch_metasmoke)
    else:
        print(f"{NO_KEY} For now, only ordinary posts are fetched.", file=sys.stderr)
    failures = []
    for fetch in fetches:
        try:
            show(fetch(settings, storage))
        except SdmlError as error:
            failures.append(str(error))
    if failures:
        raise SdmlError("\n".join(failures))
