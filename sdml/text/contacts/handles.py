"""Names on messengers, as in "Telegram: @name" or "@name on Telegram"."""

import re
from collections.abc import Iterator
from itertools import filterfalse
from string import ascii_lowercase

from sdml.text.patterns import lazy

_APPS = {
    "telegram": "telegram|tele gram|tg|телеграмм|телеграм|тг|텔레그램|电报",
    "skype": "skype",
    "wechat": "wechat|weixin|微信|薇信|威信|v信",
    "qq": "qq|q微|q薇|q/微|q/薇|扣扣",
    "icq": "icq",
    "instagram": "instagram|insta|ig",
    "snapchat": "snapchat",
    "tiktok": "tiktok",
    "discord": "discord",
    "kakao": "kakaotalk|kakao|카카오톡|카톡",
    "kik": "kik",
    "wickr": "wickr",
    "line": "line id|แอดไลน์|ไอดีไลน์",
}
_APP_OF = {name: app for app, names in _APPS.items() for name in names.split("|")}
_ANY_APP = "|".join(filter(str.isascii, _APP_OF))
_NUMBERED = ("qq", "icq")

# Hints match bytes, and so know the capitals of no other alphabet.
HINT = rf"\b(?:{_ANY_APP})(?:[^a-z]|$)|Телеграм|ТГ|" + "|".join(filterfalse(str.isascii, _APP_OF))

_HANDLE = lazy(
    f"({'|'.join(_APP_OF)})"
    r"(?P<gap>(?:[ /]{0,2}(?:(?:id|me|us|him|her|them|as|at|on|via|is|number|no|handle|username)\b"
    r"|号|微信)){0,3}+(?:,(?= @))?[\s:=#>()\[\]\-_.]{0,6}+@? ?)"
    r"(?=(?P<name>(?:live:)?[a-z0-9][a-z0-9_.-]{3,30}[a-z0-9])(?![\w@(/]|\.\w))",
    re.ASCII,
)
_NAME_FIRST = lazy(rf"@(?<![\w.]@)(\w[\w.]{{3,30}}\w) (?:on|via|at) ({_ANY_APP})\b", re.ASCII)
# A decimal, a version, or Discord's word for a whole channel.
_NO_NAME = lazy(r"v?\d+(?:\.\d+)+|everyone")


def handles(lower: str) -> Iterator[tuple[str, int]]:
    """Each handle in lower-case text as a contact, and where it ends.

    >>> [contact for contact, _ in handles("telegram @pillking, q微 729926041, or skype: cannot connect")]
    ['handle:telegram/pillking', 'handle:qq/729926041']
    """
    for match in _NAME_FIRST.finditer(lower):
        yield f"handle:{_APP_OF[match[2]]}/{match[1]}", match.end()
    for match in _HANDLE.finditer(lower):
        app = _APP_OF[match[1]]
        gap, name, before = match["gap"], match["name"], lower[match.start() - 1 : match.start()]
        if match[1].isascii() and ((before.isascii() and before.isalpha()) or not (gap or name.isdigit())):
            continue
        if app in _NUMBERED:
            name = name.replace("-", "").rstrip(ascii_lowercase)
            is_handle = name.isdigit() and len(name) > 4
        else:
            # A plain word after "Skype:" is more often the rest of a sentence than a name.
            introduced = (
                ":" in gap or " as " in gap or not match[1].isascii() or (name.isdigit() and len(name) > 6)
            )
            is_handle = (
                "@" in gap
                or ("id" in gap and " is" not in gap and (":" in gap or not name.isalpha()))
                or (introduced and not name.isalpha())
                or "live:" in name
            )
        if is_handle and not _NO_NAME.fullmatch(name):
            yield f"handle:{app}/{name}", match.end("name")
