"""What the routes take and give. Requests are checked against these, and the description is made of them."""

from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta, Struct

from sdml.model.score import Clue, Verdict
from sdml.post import Kind

MOST_BYTES = 8 << 20
MOST_POSTS = 5000
MOST_FLAGS = 1000

_Probability = Annotated[float, Meta(ge=0, le=1)]
_Label = Literal["spam", "ham", "other"]
_WHEN = "a date or time in ISO 8601 (UTC unless it says otherwise), or an age such as 30m, 2h or 7d."


def _about(description: str) -> Meta:
    return Meta(description=description)


class ScoreQuery(Struct, forbid_unknown_fields=True):
    explain: Annotated[bool, _about("False leaves the clues out, which is quicker.")] = True


class Result(Struct, forbid_unknown_fields=True):
    """A post's score, as `sdml score --json --explain` gives it."""

    site: str | None
    id: int | None
    p_spam: _Probability
    p_ham: _Probability
    log_odds: Annotated[float, _about("The prior's log odds plus the clues' weights.")]
    verdict: Verdict
    clues: Annotated[tuple[Clue, ...], _about("From the most spam-like to the most ordinary.")] = ()


class FlagsQuery(Struct, forbid_unknown_fields=True):
    unsure: Annotated[bool, _about("Also unsure posts.")] = False
    withdrawn: Annotated[bool, _about("Also flags that the full post or an edit withdrew.")] = False
    missed: Annotated[bool, _about("Also posts that were labelled spam and that sdml did not flag.")] = False
    label: Annotated[_Label | Literal["none", ""], _about("Only with this label.")] = ""
    site: Annotated[str, _about("Only those of this site, by its host name.")] = ""
    since: Annotated[str, _about(f"From {_WHEN}")] = ""
    until: Annotated[str, _about(f"Up to {_WHEN} A date includes its day.")] = ""
    text: Annotated[str, _about("Only with these words in the title, body or author's name.")] = ""
    domain: Annotated[str, _about("Only those that link to or name this domain.")] = ""
    unreported: Annotated[bool, _about("Only those still up that SmokeDetector missed.")] = False
    limit: Annotated[int, Meta(ge=1, le=MOST_FLAGS, description="The most items on a page.")] = 100
    cursor: Annotated[str, _about("The `next` of the page before. Keep the other parameters the same.")] = ""


class Flag(Struct, forbid_unknown_fields=True):
    """A scanned post, as `sdml flags --json` gives it. Its title, author and reasons are hostile text."""

    site: str
    id: int
    kind: Kind
    link: str
    title: str | None
    p_spam: _Probability
    verdict: Verdict
    stage: Annotated[Literal["preview", "full"], _about("Whether only the feed's excerpt has been scored.")]
    deleted: bool
    label: _Label | None
    flagged_at: Annotated[datetime, Meta(tz=True)] | None
    author: str | None
    reputation: int | None
    reported: Annotated[bool | None, _about("Whether SmokeDetector reported it. Null until that is known.")]
    reasons: Annotated[str, _about("The top clues when it was scored.")]


class FlagsPage(Struct, forbid_unknown_fields=True):
    items: list[Flag]
    next: Annotated[str | None, _about("The `cursor` of the next page, or null on the last.")]


class NewLabel(Struct, forbid_unknown_fields=True):
    link: Annotated[str, Meta(max_length=2000, description="The post's address, in any usual form.")]
    label: Annotated[_Label | Literal["none"], _about("`other` teaches nothing. `none` takes a label back.")]
    refetch: Annotated[bool, _about("Judge the text now on the site, not the one that sdml stored.")] = False
    override: Annotated[bool, _about("Replace a different label that someone else gave.")] = False


class StoredLabel(Struct, forbid_unknown_fields=True):
    """The label that now stands on the post. Repeating a label changes nothing, not even `who` and `at`."""

    site: str
    id: int
    link: str
    label: _Label | None
    who: str | None
    at: Annotated[datetime, Meta(tz=True)] | None


class Error(Struct, forbid_unknown_fields=True):
    error: Annotated[str, _about("What went wrong, for a person to read.")]
