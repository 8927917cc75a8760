"""What every table of the settings file shares."""

import msgspec


class Section(msgspec.Struct, frozen=True, kw_only=True):
    def __repr__(self) -> str:
        # Sections hold keys and passwords, which must not reach a log or a traceback.
        return f"{type(self).__name__}(...)"
