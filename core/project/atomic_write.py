"""Making a file or folder appear whole or not at all."""

import errno
import os
import shutil
import stat
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from core.errors import TleapError

DRAFT = ".draft"
_FINISHED = ".finished"
"""Beside a complete draft that could not be renamed, a file with this suffix holds the name that it should get."""
_FULL_BYTES = 1 << 16
_ABANDONED_SECONDS = 2 * 86_400
_RETRY_SECONDS = (0.05, 0.1, 0.25, 0.5, 1, 1, 2, 2, 3)


@contextmanager
def atomic_write(target: Path) -> Iterator[Path]:
    """Yield a hidden path to write to, and rename it to `target` once it is safely on disk."""
    with hidden_draft(target.parent, target) as draft:
        yield draft
        make_durable(draft)
        try:
            rename(draft, target)
        except PermissionError as error:
            if target.exists():
                raise
            draft.with_suffix(_FINISHED).write_bytes(os.fsencode(target.name))
            raise TleapError(
                f"{target}: another program, such as a virus scanner, keeps it from getting its name. It is complete, "
                f"and kept in that folder as {draft.name}. Rename it to {target.name} once that program is done."
            ) from error


@contextmanager
def hidden_draft(folder: Path, target: Path) -> Iterator[Path]:
    """Yield an unused, hidden path in `folder`, and delete what is left there. Errors name `target` instead."""
    folder.mkdir(parents=True, exist_ok=True)
    draft = folder / f".{uuid.uuid4().hex}{DRAFT}"
    try:
        yield draft
    except TleapError as error:
        error.args = (str(error).replace(str(draft), str(target)),)
        raise
    except Exception as error:
        # Each library has its own error for a full disk, and none knows the name that the user would.
        if shutil.disk_usage(folder).free < _FULL_BYTES:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(target)) from error
        if isinstance(error, OSError) and error.errno and DRAFT in str(error.filename or DRAFT):
            raise OSError(error.errno, os.strerror(error.errno), str(target)) from error
        raise
    finally:
        if not draft.with_suffix(_FINISHED).exists():
            _discard(draft)


def make_durable(draft: Path) -> None:
    """Sync a file, or all those in a folder, and give each the permissions that a new file usually has there."""
    for path in [draft, *draft.rglob("*")]:
        if path.is_file():
            if not path.stat().st_mode & (stat.S_IRGRP | stat.S_IROTH):  # as safetensors writes, whatever the umask
                _give_usual_mode(path)
            with path.open("rb+") as file:
                os.fsync(file.fileno())


def rename(source: Path, target: Path) -> None:
    """On Windows this fails while another program has the file open, as a virus scanner has each new one."""
    for seconds in _RETRY_SECONDS:
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(seconds)
    source.replace(target)


def sweep_drafts(folder: Path) -> None:
    """In and below a folder, give finished drafts their names, and delete what killed processes left."""
    for draft in list(folder.rglob(f".{'[0-9a-f]' * 32}{DRAFT}")):
        with suppress(OSError, ValueError):
            if (note := draft.with_suffix(_FINISHED)).exists():
                if not (target := draft.with_name(os.fsdecode(note.read_bytes()))).exists():
                    draft.replace(target)
                note.unlink()
            elif time.time() - draft.stat().st_mtime > _ABANDONED_SECONDS:
                _discard(draft)


def _give_usual_mode(path: Path) -> None:
    """Reading the umask would change it for a moment, for all threads. A new file shows its effect."""
    probe = path.with_name(f".{uuid.uuid4().hex}{DRAFT}")
    with suppress(OSError):  # some drives have no permissions
        probe.touch()
        shutil.copymode(probe, path)
    _discard(probe)


def _discard(draft: Path) -> None:
    shutil.rmtree(draft, ignore_errors=True)
    with suppress(OSError):
        draft.unlink()
