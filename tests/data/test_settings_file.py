"""config.toml, as people type and save it."""

import pytest

from sdml.errors import SdmlError
from sdml.settings.load import load_settings

CLEAN = """# Réglages
[model]
prior_spam = 0.02
starter = false
[metasmoke]
key = "SECRET"
[sites]
include = ["a.com"]
"""


@pytest.fixture
def load(tmp_path):
    def load(content):
        path = tmp_path / "config.toml"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_settings(path)

    return load


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("[model]", "[Model]").replace("prior_spam", "Prior-Spam"),
        CLEAN.replace("0.02", '"0.02"').replace("false", '"False"'),
        CLEAN.replace("SECRET", " SECRET "),
        CLEAN.replace('["a.com"]', '"a.com"'),
    ],
    ids=range(7),
)
def test_another_way_of_saving_or_typing_gives_the_same_settings(load, content):
    assert load(content) == load(CLEAN) != load("")


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        ('key = "SECRET"', "belongs under [stackexchange] or [metasmoke]"),
        ("[web]\nprior_spam = 0.1", "belongs under [model]"),
        ('[model]\ndatabase = "SECRET"', "belongs at the top"),
        ('[metasmoke]\nkye = "SECRET"', "Did you mean 'metasmoke.key'"),
        ("[modle]", "Did you mean 'model'"),
        ("prior_spm = 0.1", "Did you mean 'model.prior_spam'"),
        ('metasmoke = "SECRET"', "write [metasmoke]"),
        ("[metasmoke]\nkey = SECRET", "line 2, column 7). Put text in quotation marks"),
        ("[metasmoke]\nkey = “SECRET”", "straight quotation marks"),
        ('[metasmoke]\nkey = "SECRET"\nkey = "SECRET"', "given twice (at line 3"),
        ('[metasmoke]\nkey = ["SECRET"]', "metasmoke.key"),
        ('[metasmoke]\nurl = "SECRET"', "must start with https://"),
        ('[daemon]\nlog_format = "SECRET"', "must be 'text' or 'json'"),
        ("[model]\nprior_spam = 0,01", "with a point"),
        ("[model]\nprior_spam = 1.5", "model.prior_spam"),
        ("[model]\nstarter = True", "in lower case"),
        (r'database = "C:\Users\SECRET"', "Windows path"),
        (r'database = "C:\temp\new.db"', "Windows path"),
        ("database = 5", "path"),
        ("# é".encode("cp1252"), "Save it as UTF-8"),
        pytest.param("a = " + "[" * 5000, "nested too deeply", id="deep"),
    ],
)
def test_a_mistake_is_explained_without_quoting_a_value(load, content, advice):
    with pytest.raises(SdmlError) as error:
        load(content)
    said = str(error.value).partition("config.toml")[2]
    assert advice in said and "SECRET" not in said


def test_a_key_in_the_environment_wins_and_the_database_lies_beside_the_file(load, monkeypatch, tmp_path):
    monkeypatch.setenv("SDML_METASMOKE_KEY", "other\n")
    settings = load('database = "my.db"\n' + CLEAN)
    assert (settings.metasmoke.key, settings.database) == ("other", tmp_path / "my.db")
