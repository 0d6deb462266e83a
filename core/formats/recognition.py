"""Telling a file's format from its content, and reading it."""

import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Literal
from xml.etree.ElementTree import ParseError

import msgspec
import yaml
from defusedxml import DefusedXmlException

from core.errors import TleapError
from core.formats.annotations import LabelFile, NotLabelsError, Role
from core.formats.coco import read_coco
from core.formats.cvat import read_cvat
from core.formats.cvat_backup import read_backup
from core.formats.datumaro import read_datumaro
from core.formats.deeplabcut import looks_like_dlc_csv, read_dlc_csv, read_dlc_frame
from core.formats.documents import read_yaml
from core.formats.mouse_folder import read_mouse_labels
from core.formats.tables import begins_with
from core.formats.tleap_csv import looks_like_tleap_csv, read_tleap_csv
from core.formats.yolo import read_yolo

Syntax = Literal["xml", "json", "hdf5", "yolo", "dlc", "t-leap", "zip"]
MAX_JSON_BYTES = 2 * 10**9


def syntax_of(path: Path) -> Syntax | None:
    """From the first bytes; None for a file that cannot hold keypoints."""
    with path.open("rb") as file:
        head = file.read(1024)
    start = head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")[:1]
    if head.startswith(b"\x89HDF") or head[512:].startswith(b"\x89HDF"):
        return "hdf5"
    if head.startswith(b"PK\x03\x04"):
        return "zip"
    if start == b"<" or path.suffix.casefold() == ".xml":
        return "xml"
    if begins_with(path, "kpt_shape"):
        return "yolo"
    if start in (b"{", b"[") or path.suffix.casefold() == ".json":
        return "json"
    if path.suffix.casefold() in (".yaml", ".yml"):
        return None
    return "dlc" if looks_like_dlc_csv(path) else "t-leap" if looks_like_tleap_csv(path) else None


def read_labels(path: Path, scratch: Path, role: Role | None = None) -> LabelFile:
    """Read a label file, or a folder in the mouse paper's layout. `scratch` is a new folder's path, for files
    that are made on the way. With `role`, all is taken as that; of a file that has both, only that part."""
    with _naming_errors(path):
        file = _read(path, scratch, role)
    kinds = [kind for kind in file.kinds if kind.points]
    if role and (own := [kind for kind in kinds if bool(kind.model) == (role == "predictions")]):
        kinds = own
    elif role:
        kinds = [replace(kind, model=path.stem * (role == "predictions")) for kind in kinds]
    return replace(file, kinds=tuple(kinds))


def _read(path: Path, scratch: Path, role: Role | None) -> LabelFile:
    if path.is_dir():
        return read_mouse_labels(path)
    match syntax_of(path):
        case "xml":
            return read_cvat(path)
        case "json":
            return _read_json(path, scratch)
        case "hdf5":
            return _read_hdf5(path, scratch)
        case "yolo":
            return read_yolo(path, read_yaml(path))
        case "dlc":
            return read_dlc_csv(path)
        case "t-leap":
            return read_tleap_csv(path, role)
    raise NotLabelsError(f"{path}: not a video, an image or a label file in a known format.")


def _read_json(path: Path, scratch: Path) -> LabelFile:
    if path.stat().st_size > MAX_JSON_BYTES:
        raise TleapError(f"{path}: a JSON file may be {MAX_JSON_BYTES // 10**9} GB at most.")
    text = path.read_text("utf-8-sig")
    try:
        keys = set(msgspec.json.decode(text, type=dict[str, msgspec.Raw]))
    except msgspec.ValidationError:
        keys = set()
    readers = (
        ({"images", "annotations", "categories"}, read_coco),
        ({"items", "categories"}, read_datumaro),
        ({"labels", "data", "jobs"}, read_backup),
    )
    for needed, read in readers:
        if needed <= keys:
            scratch.mkdir(parents=True)
            return read(path, text, scratch / "annotations.xml")
    raise NotLabelsError(f"{path}: JSON, but neither COCO Keypoints, Datumaro nor a CVAT backup.")


def _read_hdf5(path: Path, scratch: Path) -> LabelFile:
    import h5py

    from core.formats import hdf5

    try:
        with h5py.File(path, "r") as file:
            hdf5.check_size(path, file)
            if "nwb_version" in file.attrs:
                from core.formats.nwb import read_nwb

                return read_nwb(path, file)
            if (group := hdf5.pandas_group(file)) is not None:
                return read_dlc_frame(path, hdf5.read_frame(group))
            labels, analysis = "videos_json" in file, "track_occupancy" in file
            video = hdf5.text(file["video_path"][()]) if "video_path" in file else ""
        if labels or analysis:
            from core.formats import sleap

            return sleap.read_slp(path, scratch) if labels else sleap.read_analysis(path, video)
    except (OSError, RuntimeError, AttributeError) as error:
        raise TleapError(f"{path}: the HDF5 file is damaged or cut short: {error}.") from error
    raise NotLabelsError(f"{path}: HDF5, but from neither DeepLabCut, SLEAP nor NWB.")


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
        raise TleapError(f"{path}: cannot be read: {str(error).rstrip('.')}.") from error
