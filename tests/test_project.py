"""What holds the whole together: formats, the example settings, the reference and the wheel."""

import os
import runpy
import sqlite3
import subprocess
import sys
import tomllib
from contextlib import closing
from pathlib import Path

import msgspec
import pytest

from sdml.settings import Settings
from sdml.settings.load import load_settings

ROOT = Path(__file__).parent.parent


@pytest.mark.parametrize(
    ("name", "command"), [("sdml.db", "flags"), ("sdml.corpus.db", "export"), ("sdml.models.db", "models")]
)
def test_a_database_from_a_newer_release_is_refused_untouched(sdml, name, command):
    sdml(command)
    with closing(sqlite3.connect(sdml.folder / name)) as database, database:
        database.execute("UPDATE alembic_version SET version_num = '9999'")
    before = (sdml.folder / name).read_bytes()
    assert "newer release" in sdml(command, ok=False).stderr
    assert (sdml.folder / name).read_bytes() == before


def test_a_file_that_is_no_database_is_named(sdml):
    sdml.database.write_text("Dear diary, " * 100)
    assert "sdml.db is damaged (file is not a database)" in sdml("flags", ok=False).stderr


def test_the_example_settings_are_the_defaults_and_list_them_all():
    example = ROOT / "config.example.toml"
    assert load_settings(example) == Settings()
    table = tomllib.loads(example.read_text())
    for section in msgspec.structs.fields(Settings):
        for name in getattr(section.type, "__struct_fields__", ()):
            assert name in table[section.name] or f"# {name} = " in example.read_text()


def test_the_command_reference_is_current():
    reference = runpy.run_path(str(ROOT / "scripts/write_reference.py"))["reference"]
    assert (ROOT / "docs/commands.md").read_text() == reference(), "Run scripts/write_reference.py"


def test_help_imports_nothing_heavy():
    code = "import sys, sdml.cli; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert not {"numpy", "sqlalchemy", "requests", "rich", "flask"} & set(loaded)


def test_a_wheel_runs_outside_the_checkout(sdml, tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True
    )
    subprocess.run(
        [sys.executable, "-m", "zipfile", "-e", next(tmp_path.glob("*.whl")), tmp_path / "site"], check=True
    )
    done = subprocess.run(
        [sys.executable, "-v", *sdml.command("score", "-")[1:]],
        input='{"title": "Best weight loss supplement, free trial"}',
        cwd=sdml.folder,
        env=os.environ | {"PYTHONPATH": str(tmp_path / "site")},
        capture_output=True,
        text=True,
    )
    assert done.stdout.startswith("spam")
    assert str(ROOT / "sdml") not in done.stderr
    assert "sklearn" not in done.stderr
