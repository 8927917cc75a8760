import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import closing
from hashlib import blake2b
from pathlib import Path

import pytest
from filelock import FileLock
from forking import run_forked
from hypothesis import settings

ROOT = Path(__file__).parent.parent
# All that decides what new databases hold: the store, and the layers beneath it.
DATABASE_SOURCES = (
    *("migrations/**/*.py", "sdml/*.*", "sdml/settings/model.py"),
    *(f"sdml/{package}/**/*.py" for package in ("store", "lists", "model", "text")),
)

# A shell makes a background job ignore Ctrl-C, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption(
        "--real-data", type=Path, help="Folder with corpus/ and samples/, for tests on real files"
    )


@pytest.fixture(scope="session")
def real_data(request):
    return request.config.getoption("--real-data") or pytest.skip("needs --real-data")


@pytest.fixture(autouse=True)
def no_personal_settings(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("SDML_")]:
        monkeypatch.delenv(name)
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)  # or each command would compile sdml anew
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "xdg-config"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "xdg-data"))


class Sdml:
    """The real command, in a folder of its own. Services default to a closed loopback port."""

    def __init__(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.config = folder / "config.toml"
        self.database = folder / "sdml.db"
        self.sections = {
            "stackexchange": {"websocket_url": "ws://127.0.0.1:9/", "api_url": "http://127.0.0.1:9/2.3"},
            "metasmoke": {"url": "http://127.0.0.1:9"},
            "smokedetector": {"lists_url": "http://127.0.0.1:9"},
            "chat": {"url": "http://127.0.0.1:9", "login_url": "http://127.0.0.1:9"},
        }
        self.configure()

    def configure(self, **sections):
        """Merge settings into the file: `configure(model={"starter": False}, alerts=[{...}])`."""
        for name, values in sections.items():
            self.sections[name] = values if isinstance(values, list) else self.sections.get(name, {}) | values
        lines = ['database = "sdml.db"']
        for name, values in self.sections.items():
            for table in values if isinstance(values, list) else [values]:
                lines.append(f"[[{name}]]" if isinstance(values, list) else f"[{name}]")
                lines += [f"{key} = {json.dumps(value)}" for key, value in table.items()]
        self.config.write_text("\n".join(lines) + "\n")

    def remove_databases(self):
        """For a test of a first run, which starts from nothing."""
        for file in self.folder.glob("sdml*.db*"):
            file.unlink()

    def command(self, *args):
        return [sys.executable, "-m", "sdml", "--config", str(self.config), *map(str, args)]

    def __call__(self, *args, input=None, ok=True):
        command = self.command(*args)
        if input is None:
            done = run_forked(command)
        else:  # through a real pipe, which cannot be rewound and may pause
            done = subprocess.run(command, input=input, capture_output=True, text=True, timeout=300)
        assert (done.returncode == 0) == ok, done.stdout + done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def json(self, *args, input=None):
        return [json.loads(line) for line in self(*args, "--json", input=input).stdout.splitlines()]

    def write(self, name, posts):
        path = self.folder / name
        path.write_text("".join(json.dumps(post) + "\n" for post in posts))
        return path


@pytest.fixture(scope="session")
def new_databases(request):
    """A folder with the three databases as a first run leaves them. Copy them; never open them there.

    Making them takes longer than most tests, so workers and later runs share them until their sources change.
    """
    sources = sorted(file for pattern in DATABASE_SOURCES for file in ROOT.glob(pattern))
    key = blake2b(b"".join(file.read_bytes() for file in sources), digest_size=8).hexdigest()
    cache = request.config.cache.mkdir("databases")
    with FileLock(cache / "lock"):
        if not (cache / key).exists():
            for stale in filter(Path.is_dir, cache.iterdir()):
                shutil.rmtree(stale)
            _make_databases(cache / "unfinished")
            (cache / "unfinished").rename(cache / key)
    return cache / key


def _make_databases(folder):
    from sdml.settings.model import ModelSettings
    from sdml.store.current import CurrentModel
    from sdml.store.database import Storage

    with closing(Storage(folder / "sdml.db")) as storage:
        for database in storage:
            with database.read():
                pass
        CurrentModel(storage, ModelSettings()).get()


@pytest.fixture
def sdml(tmp_path, new_databases):
    """The command, with empty databases and the starter model already unpacked."""
    sdml = Sdml(tmp_path / "home")
    for database in new_databases.glob("*.db"):
        shutil.copy(database, sdml.folder)
    yield sdml
    # pytest keeps the folders of its last runs, and hundreds of starters would fill a disk.
    (sdml.folder / "sdml.models.db").unlink(missing_ok=True)


@pytest.fixture
def metasmoke(sdml):
    from sdml.demo.metasmoke import MetasmokeStandIn

    with MetasmokeStandIn(key="metasmoke-secret") as stand_in:
        sdml.configure(metasmoke={"url": stand_in.url, "key": stand_in.key})
        yield stand_in
