"""Logs on standard error: ids, hashes, AWBs and reason codes, never page text or names."""

import logging
import sys
import traceback
from pathlib import PurePath

import structlog
from structlog.typing import Processor

from awbflow.domain.errors import Failed


def configure(level: str, *, as_json: bool, service: str | None = None) -> None:
    """Sets up logging. Libraries' log lines take the same form as ours."""
    shared: list[Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        lambda _, __, line: {**line, "service": service} if service else line,
    ]
    renderer = structlog.processors.JSONRenderer() if as_json else structlog.dev.ConsoleRenderer(colors=False)
    formatter = structlog.stdlib.ProcessorFormatter
    handler = _CurrentStderr()
    handler.setFormatter(
        formatter(foreign_pre_chain=shared, processors=[formatter.remove_processors_meta, _hide, renderer])
    )
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("kafka").filters = [_Throttle()]
    logging.getLogger("awbflow").setLevel(level.upper())
    structlog.configure(
        processors=[*shared, formatter.wrap_for_formatter],
        logger_factory=lambda *_: logging.getLogger("awbflow"),
        wrapper_class=structlog.make_filtering_bound_logger(level),
    )


def describe(error: BaseException) -> str:
    """An error's type and where it arose. Its text is left out, because it may quote a document."""
    frames = traceback.extract_tb(error.__traceback__)[-4:]
    places = " < ".join(f"{PurePath(frame.filename).name}:{frame.lineno}" for frame in reversed(frames))
    own = f"{type(error).__name__} at {places}" if places else type(error).__name__
    own += "".join(f" ({note})" for note in getattr(error, "__notes__", ()) if isinstance(error, Failed))
    return f"{own}, from {describe(error.__cause__)}" if error.__cause__ else own


def _hide(_: object, __: str, line: structlog.typing.EventDict) -> structlog.typing.EventDict:
    if isinstance(raised := line.pop("exc_info", None), tuple):
        line["error"] = describe(raised[1])
    return line


class _Throttle(logging.Filter):
    """Lets one line through every five seconds. In an outage Kafka's clients complain of every attempt to connect."""

    last = 0.0

    def filter(self, record: logging.LogRecord) -> bool:
        if is_due := record.created - self.last >= 5:
            self.last = record.created
        return is_due


class _CurrentStderr(logging.Handler):
    """Writes to whatever sys.stderr now is. A progress bar replaces it, so that lines appear above the bar."""

    def emit(self, record: logging.LogRecord) -> None:
        sys.stderr.write(self.format(record) + "\n")
