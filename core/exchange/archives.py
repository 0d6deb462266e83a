"""Unpacking zips, within limits."""

import zipfile
import zlib
from pathlib import Path, PureWindowsPath

from core.errors import TleapError

MAX_BYTES = 200 * 10**9
MAX_MEMBERS = 1_000_000
MAX_RATIO = 200
MAX_DEPTH = 2
"""A folder of zipped exports is often zipped again to be sent."""
_ALWAYS_UNPACKED_BYTES = 50 * 10**6


class Allowance:
    """What a zip may still unpack to. The zips inside it draw on the same allowance."""

    def __init__(self, archive: Path) -> None:
        self._bytes = min(MAX_BYTES, max(_ALWAYS_UNPACKED_BYTES, MAX_RATIO * archive.stat().st_size))
        self._members = MAX_MEMBERS

    def unpack(self, path: Path, folder: Path) -> None:
        try:
            with zipfile.ZipFile(path) as archive:
                self._take(path, archive.infolist())
                folder.mkdir(parents=True)
                archive.extractall(folder)  # which reads no more than each member declares
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
            raise TleapError(f"{path}: the zip cannot be unpacked: {error}.") from error

    def _take(self, path: Path, members: list[zipfile.ZipInfo]) -> None:
        size = sum(member.file_size for member in members)
        if size > self._bytes or len(members) > self._members:
            raise TleapError(f"{path}: refused: it unpacks to {size / 1e6:,.0f} MB in {len(members):,} files.")
        for member in members:
            name = PureWindowsPath(member.filename)  # understands both kinds of slash, and drives
            if name.anchor or ".." in name.parts:
                raise TleapError(f"{path}: refused: '{member.filename}' points outside the zip.")
        self._bytes, self._members = self._bytes - size, self._members - len(members)
