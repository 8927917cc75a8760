"""Reading the settings file and the environment. No error quotes a line, since it may hold a key."""

import codecs
import os
import re
import tomllib
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import msgspec
from platformdirs import user_config_path

from sdml.errors import SdmlError
from sdml.settings import Settings
from sdml.settings.section import Section

SECRETS_IN_ENVIRONMENT = {
    "SDML_STACKEXCHANGE_KEY": ("stackexchange", "key"),
    "SDML_METASMOKE_KEY": ("metasmoke", "key"),
    "SDML_WEB_PASSWORD": ("web", "password"),
    "SDML_CHAT_PASSWORD": ("chat", "password"),
    "SDML_CHAT_COOKIES": ("chat", "cookies"),
}
MAX_BYTES = 1 << 20

# What a line that TOML refuses most likely has wrong with it.
_HINTS = {
    r"[“”‘’«»]": 'Use straight quotation marks (")',
    r'"[^"]*\\': "Put a Windows path in single quotation marks, or write it with /",
    r"[^\S \t]|[\u200b\ufeff]": "The line has a no-break or invisible space: type it again",
    r"=\s*\d+,\d": "Write decimals with a point",
    r"(?i)=\s*(true|false|yes|no|on|off)\s*(#|$)": "Write true or false, in lower case",
    r"^\s*;|^\s*//": "Start a comment with #",
    r"^\s*[\w.-]+\s*:": "Write name = value",
    r"""=\s*[^\s"'\[{]""": "Put text in quotation marks",
}


def find_config(given: Path | None) -> Path | None:
    """The file named on the command line, else the one in the user's configuration folder."""
    usual = user_config_path("sdml") / "config.toml"
    return given or (usual if usual.exists() else None)


def load_settings(path: Path | None) -> Settings:
    folder = path.resolve().parent if path else Path.cwd()
    try:
        table = _tidied(_read_table(path) if path else {}, Settings)
        for variable, (section, name) in SECRETS_IN_ENVIRONMENT.items():
            if secret := os.environ.get(variable, "").strip():
                table.setdefault(section, {})[name] = secret
        # Not strict, so that a number or a truth value in quotation marks means what it says.
        return msgspec.convert(table, Settings, strict=False, dec_hook=lambda _, value: _path(value, folder))
    except OSError as error:
        raise SdmlError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, msgspec.ValidationError) as error:
        raise SdmlError(f"{path}: {str(error).replace('`$.', '`')}") from None


def _read_table(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise ValueError("it is over 1 MiB, too large for a settings file.")
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        lines = re.split(r"\r*\n|\r", data.decode("utf-16" if wide else "utf-8-sig"))
        return tomllib.loads("\n".join(lines) + "\n")
    except UnicodeDecodeError:
        raise ValueError("it is not UTF-8 text. Save it as UTF-8.") from None
    except RecursionError:
        raise ValueError("it is nested too deeply for a settings file.") from None
    except tomllib.TOMLDecodeError as error:
        place = re.search(r"at line (\d+)", str(error))
        line = lines[int(place[1]) - 1][:1000] if place and "overwrite" not in str(error) else ""
        hint = next((f" {hint}." for sign, hint in _HINTS.items() if re.search(sign, line)), "")
        cause = str(error).replace("Cannot overwrite a value", "A setting is given twice")
        raise ValueError(f"not valid TOML. {cause}.{hint}") from None


def _tidied(table: dict[str, Any], section: type[Section], prefix: str = "") -> dict[str, Any]:
    """The table under the settings' own names, whatever its letter case and stray spaces."""
    types = _types(section)
    tidy: dict[str, Any] = {}
    for written, value in table.items():
        name = re.sub(r"[\s-]+", "_", written.strip().lower())
        if name not in types:
            raise ValueError(f"unknown setting '{prefix}{written[:40]}'. {_advice(name, section, prefix)}")
        if name in tidy:
            raise ValueError(f"'{prefix}{name}' is given twice.")
        tidy[name] = _tidied_value(value, types[name], prefix + name)
    return tidy


def _tidied_value(value: Any, kind: Any, name: str) -> Any:
    if get_origin(kind) is tuple:
        items = value if isinstance(value, list) else [value]
        return [_tidied_value(item, get_args(kind)[0], name) for item in items]
    if _is_section(kind):
        if not isinstance(value, dict):
            raise ValueError(f"'{name}' is a section: write {_heading(name)} and its settings below it.")
        return _tidied(value, kind, f"{name}.")
    if isinstance(value, str):
        # In double quotation marks, the backslashes of C:\new\table turn into control characters.
        if re.search(r"[\0-\x1f]", value.strip(" \r\n")):
            raise ValueError(
                f"'{name}' holds a control character. Put a Windows path in single quotation marks."
            )
        value = value if name.endswith(".password") else value.strip()
    if get_origin(kind) is Literal and (value := str(value).lower()) not in get_args(kind):
        raise ValueError(f"'{name}' must be {' or '.join(map(repr, get_args(kind)))}.")
    return value


def _advice(name: str, section: type[Section], prefix: str) -> str:
    top = _types(Settings)
    sections = {title: next(iter(get_args(kind)), kind) for title, kind in top.items()}
    homes = [
        _heading(title) for title, kind in sections.items() if _is_section(kind) and name in _types(kind)
    ]
    if homes:
        return f"It belongs under {' or '.join(homes)}."
    if name in top:
        own_section = _is_section(sections[name])
        return (
            f"Write it as {_heading(name)}."
            if own_section
            else "It belongs at the top, before any [section]."
        )
    known = {each: f"{prefix}{each}" for each in _types(section)}
    elsewhere = {
        each: f"{title}.{each}"
        for title, kind in sections.items()
        if _is_section(kind)
        for each in _types(kind)
    }
    # A near name in another section is offered only if nothing here comes close.
    for names, cutoff in ((known, 0.6), (elsewhere, 0.8), (known, 0)):
        if nearest := get_close_matches(name[:40], names, n=1, cutoff=cutoff):
            break
    return f"Did you mean '{names[nearest[0]]}'?"


def _heading(name: str) -> str:
    return f"[[{name}]]" if get_origin(_types(Settings)[name]) is tuple else f"[{name}]"


def _types(section: type[Section]) -> dict[str, Any]:
    return {field.name: field.type for field in msgspec.structs.fields(section)}


def _is_section(kind: object) -> bool:
    return isinstance(kind, type) and issubclass(kind, Section)


def _path(value: object, folder: Path) -> Path:
    if not isinstance(value, str) or not value:
        raise ValueError("Expected a file's path, in quotation marks")
    try:
        return folder / Path(value).expanduser()
    except RuntimeError:
        raise ValueError("Expected a user's home folder after ~") from None
