"""The formats that can be imported. To add one, write its module and give it a line in `FORMATS`."""

import pickle
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Literal, NamedTuple
from xml.etree.ElementTree import ParseError

import yaml
from defusedxml import DefusedXmlException

from core.errors import TleapError
from core.formats.annotations import LabelFile, NotLabelsError, ReadOptions, Role
from core.formats.documents import json_keys
from core.formats.tables import first_lines

Syntax = Literal["xml", "json", "hdf5", "yaml", "table", "zip", "folder"]


class ImportFormat(NamedTuple):
    title: str
    syntax: Syntax
    signature: tuple[str, ...]
    """What such a file has: top-level names in JSON and HDF5, else lower-case words in its first lines.

    `a|b` stands for either of two.
    """
    reader: str
    """As `module:function` within this package, loaded when it is needed. It takes the path and `ReadOptions`."""


FORMATS = (
    ImportFormat("CVAT XML", "xml", (), "cvat:read_cvat"),
    ImportFormat("COCO Keypoints", "json", ("images", "annotations", "categories"), "coco:read_coco"),
    ImportFormat("Datumaro", "json", ("items", "categories"), "datumaro:read_datumaro"),
    ImportFormat("CVAT backup", "json", ("labels", "data", "jobs"), "cvat_backup:read_backup"),
    ImportFormat("NWB", "hdf5", ("nwb_version",), "nwb:read_nwb"),
    ImportFormat("DeepLabCut", "hdf5", ("pandas_type",), "deeplabcut:read_dlc_h5"),
    ImportFormat("SLEAP", "hdf5", ("videos_json",), "sleap:read_slp"),
    ImportFormat("SLEAP analysis", "hdf5", ("track_occupancy",), "sleap:read_analysis"),
    ImportFormat("YOLO Pose", "yaml", ("kpt_shape",), "yolo:read_yolo"),
    ImportFormat("DeepLabCut", "table", ("scorer|bodyparts", "bodyparts|coords"), "deeplabcut:read_dlc_csv"),
    ImportFormat("SLEAP CSV", "table", ("frame_idx|frame idx", ".x"), "sleap_csv:read_sleap_csv"),
    ImportFormat(
        "Table of points", "table", ("video", "frame", "animal", "keypoint", "state"), "points_csv:read_points"
    ),
    ImportFormat("T-LEAP CSV", "table", ("video|frame", "_x| x", "likelihood"), "tleap_csv:read_tleap_csv"),
    ImportFormat("The mouse paper's layout", "folder", (), "mouse_folder:read_mouse_labels"),
)


def syntax_of(path: Path) -> Syntax | None:
    """From the first bytes; None for a file that cannot hold keypoints."""
    if path.is_dir():
        return "folder"
    with path.open("rb") as file:
        head = file.read(1024)
    start, suffix = head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")[:1], path.suffix.casefold()
    if head.startswith(b"\x89HDF") or head[512:].startswith(b"\x89HDF"):
        return "hdf5"
    if head.startswith(b"PK\x03\x04"):
        return "zip"
    if start == b"<" or suffix == ".xml":
        return "xml"
    if _matching_format("yaml", text := first_lines(path)):
        return "yaml"
    if suffix not in (".json", ".yaml", ".yml") and start != b"{" and _matching_format("table", text):
        return "table"
    return "json" if start in (b"{", b"[") or suffix == ".json" else None


def read_labels(path: Path, scratch: Path, role: Role | None = None) -> LabelFile:
    """Read a label file or folder. The other arguments are those of `ReadOptions`.

    With `role`, all is taken as that; of a file that has both labels and predictions, only that part.
    """
    with _naming_errors(path):
        found = _recognise(path)
        read: Callable[[Path, ReadOptions], LabelFile] = resolve_name(f"{__package__}.{found.reader}")
        file = read(path, ReadOptions(scratch, role))
    kinds = [kind for kind in file.kinds if kind.points]
    if role and (own := [kind for kind in kinds if bool(kind.model) == (role == "predictions")]):
        kinds = own
    elif role:
        kinds = [replace(kind, model=path.stem if role == "predictions" else "") for kind in kinds]
    return replace(file, format=found.title, kinds=tuple(kinds))


def _recognise(path: Path) -> ImportFormat:
    content: Container[str]
    match syntax := syntax_of(path):
        case None | "zip":
            raise NotLabelsError(f"{path}: not a video, an image or a label file in a known format.")
        case "json":
            content = json_keys(path)
        case "hdf5":
            from core.formats.hdf5 import top_level_names

            content = top_level_names(path)
        case _:
            content = "" if path.is_dir() else first_lines(path)
    if found := _matching_format(syntax, content):
        return found
    others = ", ".join(own.title for own in FORMATS if own.syntax == syntax)
    raise NotLabelsError(f"{path}: {syntax.upper()}, but in none of these formats: {others}.")


def _matching_format(syntax: Syntax, content: Container[str]) -> ImportFormat | None:
    for own in FORMATS:
        if own.syntax == syntax and all(any(word in content for word in part.split("|")) for part in own.signature):
            return own
    return None


@contextmanager
def _naming_errors(path: Path) -> Iterator[None]:
    """Readers let a malformed file fail where it does. This names the file and the cause."""
    try:
        yield
    except ParseError as error:
        raise TleapError(f"{path}: the XML is broken: {error}.") from error
    except DefusedXmlException as error:
        raise TleapError(f"{path}: the XML defines entities, which CVAT exports never do.") from error
    except UnicodeError as error:
        raise TleapError(f"{path}: the text is not UTF-8. Save it again as UTF-8.") from error
    except RecursionError as error:
        raise TleapError(f"{path}: it nests too deeply.") from error
    except KeyError as error:
        raise TleapError(f"{path}: cannot be read: {error} is missing.") from error
    except (ValueError, LookupError, TypeError, OverflowError, EOFError, yaml.YAMLError, pickle.PickleError) as error:
        raise TleapError(f"{path}: cannot be read: {' '.join(str(error).split()).rstrip('.')}.") from error
