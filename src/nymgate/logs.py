"""One JSON object a line on stderr, or a readable line on a terminal."""

import logging
import sys
from datetime import UTC, datetime

import msgspec
import structlog
from structlog.typing import EventDict, WrappedLogger


def configure_logs(level: str) -> None:
    readable = sys.stderr.isatty()
    structlog.configure(
        processors=[_stamp, structlog.dev.ConsoleRenderer() if readable else _as_json],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=(
            structlog.WriteLoggerFactory(sys.stderr)
            if readable
            else structlog.BytesLoggerFactory(sys.stderr.buffer)
        ),
        cache_logger_on_first_use=True,
    )
    # Below warnings, libraries log SQL parameters and URLs, which may hold a caller's text.
    logging.basicConfig(level=logging.WARNING, handlers=[_Libraries()], force=True)


class _Libraries(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info and record.exc_info[0]
        details = {"error": error.__name__} if error else {}
        structlog.get_logger().log(
            record.levelno, record.getMessage(), source=record.name, **details
        )


def _stamp(_: WrappedLogger, level: str, line: EventDict) -> EventDict:
    line["level"] = level
    line["timestamp"] = datetime.now(UTC)
    return line


def _as_json(_: WrappedLogger, __: str, line: EventDict) -> bytes:
    return msgspec.json.encode(line, enc_hook=str)
