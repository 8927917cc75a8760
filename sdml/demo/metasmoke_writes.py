"""The stand-in metasmoke's tokens and writes."""

import re
from dataclasses import dataclass, field
from secrets import token_hex

from sdml.demo.loopback import ERROR_PAGE, Answer, Call
from sdml.post import Post
lazy from sdml.demo.metasmoke import MetasmokeStandIn
lazy from sdml.demo.network import Json


@dataclass
class Volunteer:
    id: int
    name: str
    is_reviewer: bool = True
    may_flag: bool = True
    token: str = field(default_factory=lambda: token_hex(32))


class Writes:
    def __init__(self, metasmoke: MetasmokeStandIn) -> None:
        self.volunteers: dict[str, Volunteer] = {}  # by the code that each was shown
        self.reportable: list[Post] = []  # what SmokeDetector finds when it is asked to report a link
        self.taken: list[tuple[str, str, str]] = []  # who, what, and on which link
        self.read_only_key = False
        self.backoff = 0
        self._metasmoke = metasmoke

    def approve(self, volunteer: Volunteer) -> str:
        """The code that a volunteer is shown."""
        code = token_hex(4)
        self.volunteers[code] = volunteer
        return code

    def redeem(self, call: Call) -> Answer:
        if call.query.get("key") != self._metasmoke.key:
            return Answer(400, ERROR_PAGE)
        if not (volunteer := self.volunteers.get(call.query.get("code", ""))):
            return Answer(404, {"error_name": "token not found", "error_code": 404, "error_message": "None."})
        user = {"id": volunteer.id, "username": volunteer.name, "se_account_id": volunteer.id}
        return Answer(200, {"token": volunteer.token, "user": user})

    def answer(self, route: list[str], given: dict[str, str]) -> Answer:
        volunteer = next(
            (each for each in self.volunteers.values() if each.token == given.get("token")), None
        )
        if self.read_only_key:
            return _refusal(401, "read_only_key")
        if not volunteer:
            return _refusal(401, "missing_token")
        if not volunteer.is_reviewer:
            return _refusal(403, "unauthorized")
        rows = {str(id): row for id, row in self._metasmoke.rows.items()}
        match route:
            case ["posts", "report"] if "url" in given:
                return self._report(volunteer, given["url"])
            case ["posts", id, "flag"] if id in rows:
                return self._flag(volunteer, rows[id], given.get("flag_type", "spam"))
            case ["feedbacks", "post", id, "create"] if id in rows:
                return self._feedback(volunteer, rows[id], given.get("type", ""))
        return Answer(404, ERROR_PAGE)

    def _report(self, volunteer: Volunteer, link: str) -> Answer:
        self.taken.append((volunteer.name, "report", link))
        for post in self.reportable:
            if post.link == link:
                self._metasmoke.give_feedback(self._metasmoke.report(post), "tpu-", volunteer)
        return Answer(202, {"status": "Accepted"})

    def _flag(self, volunteer: Volunteer, row: Json, kind: str) -> Answer:
        if not volunteer.may_flag:
            return Answer(409, {"error_name": "not_write_authenticated", "error_code": 409})
        if row.get("deleted_at") or kind not in ("spam", "abusive"):
            return Answer(500, {"status": "failed", "message": "Flag option not present"})
        self.taken.append((volunteer.name, "flag", f"https:{row['link']}"))
        return Answer(201, {"status": "success", "backoff": self.backoff})

    def _feedback(self, volunteer: Volunteer, row: Json, type: str) -> Answer:
        if type.startswith("naa") and "/questions/" in row["link"]:
            return _refusal(400, "illegal")
        given = [(each["user_id"], each["feedback_type"]) for each in self._metasmoke.feedback_on(row["id"])]
        if (volunteer.id, type) in given or not re.fullmatch(r"(tpu?|fpu?|naa|ignore)-?", type):
            return _refusal(500, "persistence_fail")
        self.taken.append((volunteer.name, type, f"https:{row['link']}"))
        self._metasmoke.give_feedback(row, type, volunteer)
        return Answer(201, {"items": self._metasmoke.feedback_on(row["id"])[:10], "has_more": False})


def _refusal(status: int, name: str) -> Answer:
    return Answer(status, {"name": name, "detail": f"Refused: {name}."})
