"""Making a file or folder appear whole or not at all."""

import errno
import os
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from core.errors import TleapError

DRAFT = ".draft"
_FULL_BYTES = 1 << 16
_ABANDONED_SECONDS = 2 * 86_400


@contextmanager
def publishing(target: Path) -> Iterator[Path]:
    """Yield a hidden path to write to, and rename it to `target` once it is safely on disk."""
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{uuid.uuid4().hex}{DRAFT}")
    try:
        yield draft
        for path in [draft, *draft.rglob("*")]:
            if path.is_file():
                with path.open("rb+") as file:
                    os.fsync(file.fileno())
        draft.replace(target)
    except Exception as error:
        if isinstance(error, TleapError):
            error.args = (str(error).replace(str(draft), str(target)),)
            raise
        # Each library has its own error for a full disk, and none knows the name that the user would.
        if shutil.disk_usage(target.parent).free < _FULL_BYTES:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(target)) from error
        if isinstance(error, OSError) and error.errno and DRAFT in str(error.filename or DRAFT):
            raise OSError(error.errno, os.strerror(error.errno), str(target)) from error
        raise
    finally:
        _discard(draft)


def sweep_drafts(folder: Path) -> None:
    """Delete what killed processes left in and below a folder."""
    for draft in list(folder.rglob(f".{'[0-9a-f]' * 32}{DRAFT}")):
        with suppress(OSError):
            if time.time() - draft.stat().st_mtime > _ABANDONED_SECONDS:
                _discard(draft)


def _discard(draft: Path) -> None:
    shutil.rmtree(draft, ignore_errors=True)
    with suppress(OSError):
        draft.unlink()
