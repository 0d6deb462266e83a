"""Parsing JSON, YAML and pickled data from other tools, without running anything in them."""

import io
import pickle
import re
from pathlib import Path
from typing import Any

import msgspec
import yaml

MAX_SETTINGS_BYTES = 5_000_000
MAX_JSON_BYTES = 2 * 10**9
_NOT_A_NUMBER = re.compile(r"(?<=[\[,:\s])(?:NaN|-?Infinity)(?=\s*[,\]}])")


def read_json[T](path: Path, layout: type[T]) -> T:
    """Numbers may be written as text. NaN, which Python writes though JSON lacks it, is taken as null."""
    if path.stat().st_size > MAX_JSON_BYTES:
        raise ValueError(f"a JSON file may be {MAX_JSON_BYTES // 10**9} GB at most")
    text = path.read_text("utf-8-sig")
    if "NaN" in text or "Infinity" in text:
        text = _NOT_A_NUMBER.sub("null", text)
    try:
        return msgspec.json.decode(text, type=layout, strict=False)
    except msgspec.DecodeError as error:
        if not (place := re.search(r" \(byte (\d+)\)$", str(error))):
            raise
        data, at = text.encode(), int(place[1])
        line, near = data.count(b"\n", 0, at) + 1, data[max(0, at - 15) : at + 15].decode(errors="ignore")
        raise ValueError(f"line {line}: {str(error)[: place.start()]}, near '{near.strip()}'") from error


def json_keys(path: Path) -> set[str]:
    """Those of the top level; none for a document that is no object."""
    try:
        return set(read_json(path, dict[str, msgspec.Raw]))
    except msgspec.ValidationError:
        return set()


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
