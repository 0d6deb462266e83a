"""Errors whose message is written for the person using the app."""

from collections.abc import Sequence


class TleapError(Exception):
    """Something the user can act on. The message is one line that names the file and the cause."""


class WeightsUnavailableError(TleapError):
    """Pretrained weights can be neither downloaded nor read. Training from scratch still works."""


def listing(items: Sequence[object], most: int = 6) -> str:
    """Join items for a message, cutting a long list short."""
    shown = ", ".join(str(item) for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most} more"


def counted(number: int, noun: str) -> str:
    """'1 frame', '1,076 frames'."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def describe(error: BaseException) -> str:
    """One line for any failure, with the file's name where the system gave one."""
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    text = " ".join(str(error).split())
    return text if isinstance(error, TleapError) else f"{type(error).__name__}: {text}"
