import json

import pytest

from sdml.demo.stackexchange import StandIn
from sdml.sources.files import read_posts
from sdml.store.database import Storage


@pytest.fixture
def read(tmp_path):
    """Save text or bytes as a file, and read it."""

    def read(content, name="file", **options):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_posts(path, **options))

    return read


@pytest.fixture
def exported(sdml):
    return lambda: [json.loads(line) for line in sdml("export").stdout.split("\n")[:-1]]


@pytest.fixture
def storage(sdml):
    storage = Storage(sdml.database)
    yield storage
    storage.close()


@pytest.fixture
def network(sdml):
    with StandIn(key="api-secret") as stand_in:
        sdml.configure(stackexchange={"api_url": stand_in.api_url, "key": "api-secret"})
        yield stand_in
        assert not stand_in.api.violations
