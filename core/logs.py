"""The log file, for errors that nobody expected."""

import logging
from contextlib import suppress
from pathlib import Path

from core.errors import TleapError, describe

_MOST_BYTES = 1_000_000


def log_path() -> Path:
    from platformdirs import user_log_path

    return user_log_path("tleap", appauthor=False) / "tleap.log"


def explain(error: BaseException) -> str:
    """What to tell the user. An error that is no fault of their files or their disk is logged with its traceback."""
    if isinstance(error, TleapError | OSError | MemoryError):
        return describe(error)
    from importlib.metadata import version
    from logging.handlers import RotatingFileHandler

    with suppress(OSError):  # the message matters more than the log
        log_path().parent.mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(log_path(), maxBytes=_MOST_BYTES, backupCount=1, encoding="utf-8")
        handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
        details = type(error), error, error.__traceback__
        handler.emit(logging.LogRecord(__name__, logging.ERROR, "", 0, f"tleap {version('tleap')}", None, details))
        handler.close()
    return f"Something unexpected went wrong ({describe(error)}). Your labels are saved. Details: {log_path()}"
