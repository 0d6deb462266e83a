"""Files in which a project keeps what was slow to read from its videos."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from core.errors import TleapError
from core.project.atomic_write import atomic_write


def cache_file(folder: Path, facts: tuple[object, ...], suffix: str) -> Path:
    """`facts` are all that its content depends on."""
    return folder / f"{hashlib.sha256(repr(facts).encode()).hexdigest()[:32]}{suffix}"


def keep(path: Path, write: Callable[[BinaryIO], object]) -> None:
    """A project that cannot be written to is measured all the same."""
    with suppress(OSError, TleapError), atomic_write(path) as draft, draft.open("wb") as file:
        write(file)
