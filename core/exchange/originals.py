"""The project's copies of imported CVAT exports, which hold the shapes and attributes that it does not edit."""

import gzip
import hashlib
import shutil
import zlib
from collections.abc import Callable, Collection
from pathlib import Path
from tempfile import TemporaryDirectory

from core.errors import TleapError
from core.formats.cvat_original import Original, read_originals
from core.project.atomic_write import atomic_write
from core.project.project import Project

_FOLDER = "imports"


def keep_original(project: Project, make_xml: Callable[[], Path]) -> str:
    """Returns the copy's name, which follows from its content."""
    with make_xml().open("rb") as file:
        copy = project.folder / _FOLDER / f"{hashlib.file_digest(file, 'sha256').hexdigest()[:16]}.xml.gz"
        if not copy.exists():
            file.seek(0)
            with atomic_write(copy) as draft, gzip.open(draft, "wb", compresslevel=1) as packed:
                shutil.copyfileobj(file, packed)
    return copy.name


def load_originals(project: Project, name: str, edited: Collection[str]) -> dict[str, Original]:
    copy = project.folder / _FOLDER / Path(name).name
    with TemporaryDirectory(prefix="tleap-") as folder:
        try:
            with gzip.open(copy) as packed, (xml := Path(folder, "annotations.xml")).open("wb") as file:
                shutil.copyfileobj(packed, file)
        except (FileNotFoundError, gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise TleapError(
                f"{copy}: the project's copy of a CVAT export is lost or damaged, and an upload would erase that "
                "task's other shapes. Delete the copy if it is there, and import the export again. Corrections stay."
            ) from error
        return read_originals(xml, edited)
