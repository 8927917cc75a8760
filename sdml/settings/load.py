"""Reading the settings file and the environment."""

import os
import tomllib
from difflib import get_close_matches
from pathlib import Path
from typing import Any, get_args

import msgspec
from platformdirs import user_config_path

from sdml.errors import SdmlError
from sdml.settings import Settings
from sdml.settings.section import Section

SECRETS_IN_ENVIRONMENT = {
    "SDML_STACKEXCHANGE_KEY": ("stackexchange", "key"),
    "SDML_METASMOKE_KEY": ("metasmoke", "key"),
    "SDML_WEB_PASSWORD": ("web", "password"),
}


def find_config(given: Path | None) -> Path | None:
    """The file named on the command line, else the one in the user's configuration folder."""
    usual = user_config_path("sdml") / "config.toml"
    return given or (usual if usual.exists() else None)


def load_settings(path: Path | None) -> Settings:
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig")) if path else {}
        _refuse_unknown_keys(table, Settings)
        for variable, (section, name) in SECRETS_IN_ENVIRONMENT.items():
            if secret := os.environ.get(variable):
                table[section] = {**table.get(section, {}), name: secret}
        folder = path.resolve().parent if path else Path.cwd()
        return msgspec.convert(table, Settings, dec_hook=lambda _, value: folder / Path(value).expanduser())
    except OSError as error:
        raise SdmlError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise SdmlError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (ValueError, TypeError, msgspec.ValidationError) as error:
        raise SdmlError(f"{path}: {str(error).replace('`$.', '`')}") from None


def _refuse_unknown_keys(table: dict[str, Any], section: type[Section], prefix: str = "") -> None:
    types = {field.name: field.type for field in msgspec.structs.fields(section)}
    for name, value in table.items():
        if name not in types:
            [nearest] = get_close_matches(name, types, n=1, cutoff=0)
            raise ValueError(f"unknown setting '{prefix}{name}'. Did you mean '{prefix}{nearest}'?")
        inner = next(iter(get_args(types[name])), types[name])
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, dict) and isinstance(inner, type) and issubclass(inner, Section):
                _refuse_unknown_keys(item, inner, f"{prefix}{name}.")
