"""File names that are not UTF-8, as old drives and archives have them on Linux.

Python holds each odd byte as a lone surrogate, which JSON, SQLite and Qt refuse. A project keeps the readable name.
"""

import os
from collections import Counter
from functools import lru_cache
from pathlib import Path

_LATIN_1 = {0xDC00 + byte: byte for byte in range(0x80, 0x100)}
_REPLACED = dict.fromkeys(_LATIN_1, "\N{REPLACEMENT CHARACTER}")


def readable(text: str) -> str:
    """With the bytes that are not UTF-8 read as Latin-1."""
    return text if text.isascii() else text.translate(_LATIN_1)


def on_disk(path: Path) -> Path:
    """The real path of a file that is known by its readable one, or by the one that Qt gives."""
    if str(path).isascii() or os.path.lexists(path) or path == path.parent:
        return path
    folder = on_disk(path.parent)
    try:
        return folder / _odd_names(folder, folder.stat().st_mtime_ns).get(path.name, path.name)
    except OSError:
        return path


@lru_cache(maxsize=16)
def _odd_names(folder: Path, _changed: int) -> dict[str, str]:
    odd = [path.name for path in folder.iterdir() if readable(path.name) != path.name]
    # Qt puts one replacement character for any odd byte, so its name may fit several files.
    in_qt = {name: name.translate(_REPLACED) for name in odd}
    uses = Counter(in_qt.values())
    return {readable(name): name for name in odd} | {own: name for name, own in in_qt.items() if uses[own] == 1}
