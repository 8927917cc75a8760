"""metasmoke's websocket, which tells of each report and each feedback as it is made.

Every frame echoes the key, so none is logged or quoted in an error.
"""

import json
import time

from msgspec.structs import replace

from sdml.errors import SdmlError
from sdml.report import Feedback, Report
from sdml.settings.data import MetasmokeSettings
from sdml.sources.frames import JsonSocket
from sdml.sources.metasmoke.rows import feedback_of, report_of
from sdml.sources.transport import TransportError

EVENTS = "posts#create,update;feedbacks#create,update,destroy"
# The server pings every 3 s. SmokeDetector gives it this long, too.
LONGEST_SILENCE = 10


class Cable:
    """A confirmed subscription. Raises `TransportError` when the connection ends."""

    def __init__(self, settings: MetasmokeSettings, longest_silence: float = LONGEST_SILENCE) -> None:
        self._socket = JsonSocket(
            "metasmoke's websocket", settings.cable_url, longest_silence=longest_silence
        )
        try:
            self._subscribe(settings.key, deadline=time.monotonic() + longest_silence)
        except SdmlError:
            self.close()
            raise

    def receive(self) -> Report | Feedback | None:
        """What the next frame tells, if one comes within a moment. Deleted feedback comes as invalidated."""
        match self._socket.receive():
            case {"type": "disconnect"}:
                raise TransportError("metasmoke's websocket is restarting.")
            case {"message": {"event_class": "Post", "object": row}}:
                return report_of(row)
            case {"message": {"event_class": "Feedback", "event_type": event, "object": row}}:
                feedback = feedback_of(row)
                return replace(feedback, is_invalidated=True) if feedback and event == "destroy" else feedback
        return None

    def close(self) -> None:
        self._socket.close()

    def _subscribe(self, key: str, deadline: float) -> None:
        while time.monotonic() < deadline:
            match self._socket.receive():
                case {"type": "welcome"}:
                    identifier = json.dumps({"channel": "ApiChannel", "key": key, "events": EVENTS})
                    self._socket.send({"command": "subscribe", "identifier": identifier})
                case {"type": "confirm_subscription"}:
                    return
                case {"type": "reject_subscription"}:
                    raise SdmlError("metasmoke's websocket refused the key. Check metasmoke.key.")
        raise TransportError("metasmoke's websocket did not confirm the subscription.")
