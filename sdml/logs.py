"""Logs on stderr: one line an event, with no key and no control character in it."""

import logging
import re
import sys
from urllib.parse import quote_plus

import structlog
from structlog.typing import EventDict, Processor, WrappedLogger

from sdml.settings import Settings
from sdml.text.printable import printable

_OPERATORS_TOKEN = re.compile(r"sdml_[0-9a-f]{48}")


def configure_logs(settings: Settings) -> None:
    """Route `structlog.get_logger()`, and the warnings of libraries, to stderr."""
    secrets = [form for key in settings.secrets for form in (key, quote_plus(key))]

    def safe(value: object, multiline: bool = False) -> object:
        if value is None or isinstance(value, int | float):
            return value
        if isinstance(value, dict):
            return {safe(key): safe(item) for key, item in value.items()}
        if isinstance(value, list | tuple | set):
            return list(map(safe, value))
        text = _OPERATORS_TOKEN.sub("***", str(value))
        for secret in secrets:
            text = text.replace(secret, "***")
        return "\n".join(map(printable, text.splitlines() if multiline else [text]))

    def make_safe(_logger: WrappedLogger, _level: str, event: EventDict) -> EventDict:
        for name, value in event.items():
            if name not in ("level", "timestamp"):
                event[name] = safe(value, name == "exception")
        return event

    as_json = settings.daemon.log_format == "json"
    render: Processor = (
        structlog.processors.JSONRenderer()
        if as_json
        else structlog.dev.ConsoleRenderer(
            colors=sys.stderr.isatty(),
            sort_keys=False,
            pad_event_to=12,
            exception_formatter=structlog.dev.plain_traceback,
        )
    )
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            processors=[
                structlog.stdlib.add_log_level,
                structlog.processors.TimeStamper("iso" if as_json else "%Y-%m-%d %H:%M:%S", utc=as_json),
                structlog.processors.format_exc_info,
                structlog.stdlib.ProcessorFormatter.remove_processors_meta,
                make_safe,
                render,
            ]
        )
    )
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("sdml").setLevel(logging.INFO)
    structlog.configure(
        processors=[structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        logger_factory=lambda *_: logging.getLogger("sdml"),
        wrapper_class=structlog.stdlib.BoundLogger,
    )
