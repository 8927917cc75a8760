"""Lengths of time: their sizes, their wording, and whether one has passed. Pure."""

MINUTE = 60
HOUR = 60 * MINUTE
DAY = 24 * HOUR
_UNITS = (("y", 365 * DAY), ("d", DAY), ("h", HOUR), ("min", MINUTE))


def duration(seconds: float) -> str:
    """A length of time in its largest unit.

    >>> duration(59), duration(3600), duration(-1)
    ('59 s', '1 h', '0 s')
    """
    name, size = next((unit for unit in _UNITS if seconds >= unit[1]), ("s", 1))
    return f"{max(seconds, 0) // size:.0f} {name}"


def has_passed(seconds: float, *, since: float, now: float) -> bool:
    """Whether a wait that began at a time on the wall clock is over.

    A start that lies far ahead means that the clock was set back. That ends the wait, which would otherwise
    last until the clock had caught up.

    >>> [has_passed(60, since=1000, now=now) for now in (1030, 1060, 100)]
    [False, True, True]
    """
    return abs(now - since) >= seconds
