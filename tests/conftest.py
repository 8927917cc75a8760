import json
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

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
    for name in ("CONFIG", "STACKEXCHANGE_KEY", "METASMOKE_KEY", "WEB_PASSWORD"):
        monkeypatch.delenv(f"SDML_{name}", raising=False)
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

    def command(self, *args):
        return [sys.executable, "-m", "sdml", "--config", str(self.config), *map(str, args)]

    def __call__(self, *args, input=None, ok=True):
        done = subprocess.run(self.command(*args), input=input, capture_output=True, text=True, timeout=300)
        assert (done.returncode == 0) == ok, done.stdout + done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def json(self, *args, input=None):
        return [json.loads(line) for line in self(*args, "--json", input=input).stdout.splitlines()]

    def write(self, name, posts):
        path = self.folder / name
        path.write_text("".join(json.dumps(post) + "\n" for post in posts))
        return path


@pytest.fixture
def sdml(tmp_path):
    return Sdml(tmp_path / "home")
