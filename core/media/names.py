"""File names that are not UTF-8, as old drives and archives have them on Linux.

Python holds each such byte as a lone surrogate, which JSON, SQLite and Qt refuse. A project keeps the readable name.
"""

import os
from collections import Counter
from functools import lru_cache
from pathlib import Path

_LATIN_1 = {0xDC00 + byte: byte for byte in range(0x80, 0x100)}
_REPLACED = dict.fromkeys(_LATIN_1, "\N{REPLACEMENT CHARACTER}")


def readable(text: str) -> str:
    """The name to show and store: bytes that are not UTF-8 are read as Latin-1."""
    return text if text.isascii() else text.translate(_LATIN_1)


def on_disk(path: Path) -> Path:
    """A file's real path, given its `readable` path or the path that a Qt dialog returned."""
    if str(path).isascii() or os.path.lexists(path) or path == path.parent:
        return path
    folder = on_disk(path.parent)
    try:
        return folder / _non_utf8_names(folder, folder.stat().st_mtime_ns).get(path.name, path.name)
    except OSError:
        return path


@lru_cache(maxsize=16)
def _non_utf8_names(folder: Path, _modified: int) -> dict[str, str]:
    """The real names by their readable and Qt forms. `_modified` renews the cache when the folder changes."""
    names = [path.name for path in folder.iterdir() if readable(path.name) != path.name]
    # Qt puts one replacement character for any invalid byte, so its name may fit several files.
    in_qt = {name: name.translate(_REPLACED) for name in names}
    uses = Counter(in_qt.values())
    return {readable(name): name for name in names} | {own: name for name, own in in_qt.items() if uses[own] == 1}
