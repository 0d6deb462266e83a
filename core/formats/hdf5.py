"""Reading other tools' HDF5 files: their sizes, and pandas tables without pandas, which would unpickle them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from core.errors import TleapError
from core.formats.documents import plain_data
from core.formats.tables import LevelledTable

MAX_BYTES = 8 * 10**9
_ALWAYS_READ_BYTES, _MAX_RATIO = 500 * 10**6, 1000


@contextmanager
def opened(path: Path) -> Iterator[h5py.File]:
    """Meanwhile, the errors of a damaged file become a message."""
    try:
        with h5py.File(path, "r") as file:
            yield file
    except (OSError, RuntimeError, AttributeError) as error:
        raise TleapError(f"{path}: the HDF5 file is damaged or cut short: {error}.") from error


def top_level_names(path: Path) -> set[str]:
    """Those of the file's members and attributes, and of its members' attributes. It refuses a file past the limit."""
    with opened(path) as file:
        _check_size(path, file)
        return {*file, *file.attrs, *(name for item in file.values() if item is not None for name in item.attrs)}


def _check_size(path: Path, file: h5py.File) -> None:
    """A small file can declare arrays of any size. Pictures are not counted, since they are read one by one."""
    sizes: list[int] = []
    file.visititems(
        lambda name, item: sizes.append(item.nbytes) if isinstance(item, h5py.Dataset) and _counts(name) else None
    )
    if sum(sizes) > min(MAX_BYTES, max(_ALWAYS_READ_BYTES, _MAX_RATIO * path.stat().st_size)):
        raise ValueError(f"its arrays would take {sum(sizes) / 1e6:,.0f} MB, which is past the limit")


def text(value: Any) -> str:
    return value.decode() if isinstance(value, bytes) else str(value)


def pandas_tables(file: h5py.File) -> list[LevelledTable]:
    """A file has one for each key that it was saved under."""
    groups = (item for item in file.values() if isinstance(item, h5py.Group))
    return [_table(group) for group in groups if text(group.attrs.get("pandas_type")) in ("frame", "frame_table")]


def _table(group: h5py.Group) -> LevelledTable:
    rows: list[tuple[str, ...]]
    if "table" in group:
        table = group["table"]
        blocks = [name for name in table.dtype.names if name.startswith("values_block")]
        columns = [column for name in blocks for column in plain_data(bytes(table.attrs[f"{name}_kind"]))]
        rows, values = [(text(row),) for row in table["index"].tolist()], [table[name] for name in blocks]
    elif not group.attrs["nblocks"] or "shape" in group["block0_values"].attrs:  # how pandas marks an empty array
        return LevelledTable([], [], np.empty((0, 0), np.float32))
    else:
        blocks = [f"block{number}" for number in range(group.attrs["nblocks"])]
        columns = [column for name in blocks for column in _index(group, f"{name}_items")]
        rows, values = _index(group, "axis1"), [group[f"{name}_values"][:] for name in blocks]
    if any(block.dtype.kind not in "fiu" or len(block) != len(rows) for block in values):
        raise ValueError("its table holds more than numbers")
    return LevelledTable(rows, [tuple(map(text, column)) for column in columns], np.hstack(values, dtype=np.float32))


def _index(group: h5py.Group, name: str) -> list[tuple[str, ...]]:
    if name in group:
        return [(text(value),) for value in group[name][:].tolist()]
    levels = range(group.attrs[f"{name}_nlevels"])
    parts = (group[f"{name}_level{n}"][:][group[f"{name}_label{n}"][:]].tolist() for n in levels)
    return [tuple(map(text, names)) for names in zip(*parts, strict=True)]


def _counts(name: str) -> bool:
    return not (name.endswith("/video") or name.startswith(("acquisition/", "stimulus/")))
