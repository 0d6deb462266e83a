"""Parsing YAML and pickled data from other tools, without running anything in them."""

import io
import pickle
from pathlib import Path
from typing import Any

import yaml

MAX_SETTINGS_BYTES = 5_000_000


def read_yaml(path: Path) -> dict[str, Any]:
    """Empty for a document that is no mapping."""
    document = yaml.safe_load(_small(path))
    return document if isinstance(document, dict) else {}


def read_pickle(path: Path) -> Any:
    return plain_data(_small(path))


def plain_data(data: bytes) -> Any:
    """A pickle's lists, dicts, texts and numbers. Whatever else it names is never imported or called."""
    return _Unpickler(io.BytesIO(data), encoding="utf-8", errors="replace").load()


class _Inert(dict[Any, Any]):
    """Stands in for every class and function."""

    def __init__(self, *_: object, **__: object) -> None:
        super().__init__()

    def __setstate__(self, _: object) -> None:
        pass

    def extend(self, _: object) -> None:
        pass


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type:
        return _Inert


def _small(path: Path) -> bytes:
    if path.stat().st_size > MAX_SETTINGS_BYTES:
        raise ValueError(f"{path.name} is larger than {MAX_SETTINGS_BYTES // 10**6} MB")
    return path.read_bytes()
