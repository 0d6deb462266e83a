"""What the functions have in common: how they take names and paths, and how they warn."""

import os
import warnings
from collections.abc import Iterable
from pathlib import Path

Name = str | os.PathLike[str]
"""A path. For a project's video, also its name, with or without the extension."""
Names = Name | Iterable[Name]


class TleapWarning(UserWarning):
    """Something was left out or is in doubt, and the work went on."""


def as_list(names: Names) -> list[str]:
    return [os.fspath(name) for name in ([names] if isinstance(names, str | os.PathLike) else names)]


def warn(messages: Iterable[str]) -> None:
    for message in messages:
        warnings.warn(message, TleapWarning, skip_file_prefixes=(f"{Path(__file__).parent}{os.sep}",))
