"""Errors whose message is written for the person using the app."""

import errno
from collections.abc import Sequence

DISK_FULL = "the disk is full. What was saved before is safe. Free some space, and try again"
READ_ONLY = "it cannot be written. Ask for the right to write there, or work in a copy elsewhere"
DRIVE_GONE = "its drive does not answer, or it was moved. What was saved before is safe. Put it back, and try again"
_ADVICE = {
    errno.ENOSPC: DISK_FULL,
    errno.EDQUOT: DISK_FULL,
    errno.EFBIG: "it would be larger than this drive allows. Choose another drive, or export fewer videos at once",
    errno.EROFS: READ_ONLY,
    errno.EIO: DRIVE_GONE,
    errno.ESTALE: DRIVE_GONE,
}


class TleapError(Exception):
    """Something the user can act on. The message is one line that names the file and the cause."""


class WeightsUnavailableError(TleapError):
    """Pretrained weights can be neither downloaded nor read. Training from scratch still works."""


class DamagedProjectError(TleapError):
    """The database cannot be trusted. A backup can take its place."""


class StoppedError(Exception):
    """Ends work that the user has stopped, from deep inside it. The job that began the work catches it."""


def listing(items: Sequence[object], most: int = 6) -> str:
    """Join items for a message, cutting a long list short."""
    shown = ", ".join(str(item) for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most} more"


def counted(number: int, noun: str) -> str:
    """'1 frame', '1,076 frames'."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(seconds: float) -> str:
    """'40 s', '3 min 5 s', '2 h 10 min'."""
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60} min"
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"


def describe(error: BaseException) -> str:
    """One line for any failure, with the file's name where the system gave one."""
    if isinstance(error, OSError) and (error.filename or error.errno in _ADVICE):
        return f"{error.filename or 'A file'}: {_ADVICE.get(error.errno or 0, error.strerror)}."
    if isinstance(error, MemoryError):
        return "There is not enough memory. Close other programs, or take fewer videos at once."
    text = " ".join(str(error).split())
    return text if isinstance(error, TleapError) else f"{type(error).__name__}: {text}"
