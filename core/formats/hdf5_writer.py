"""Creating an HDF5 file in such a way that a full disk is an ordinary error."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py


@contextmanager
def create_hdf5(path: Path, template: bytes = b"") -> Iterator[h5py.File]:
    """`template` is the content of an HDF5 file to go on from."""
    path.write_bytes(template)
    with _DeferredErrors(path, "r+") as raw:
        try:
            # Writers fill whole chunks, so a cache for each dataset would only take memory.
            with h5py.File(raw, "r+" if template else "w", rdcc_nbytes=0) as file:
                yield file
        finally:
            if raw.error:
                raise raw.error


class _DeferredErrors(io.FileIO):
    """After a failed write, the HDF5 library goes on without a word, or crashes. So it never learns of one."""

    error: OSError | None = None

    def write(self, data: Any) -> int:
        rest = whole = memoryview(data).cast("B")
        try:
            while rest and not self.error:
                rest = rest[super().write(rest) :]
        except OSError as error:
            self.error = error
        return len(whole)

    def truncate(self, size: int | None = None) -> int:
        try:
            return super().truncate(size)
        except OSError as error:
            self.error = self.error or error
            return size or 0
