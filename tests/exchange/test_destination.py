"""An output replaces nothing that matters."""

import os

import pytest

from core.errors import TleapError
from core.exchange.destination import WouldOverwriteError, export_file, export_folder
from core.project.project import Project
from tests.helpers import imported, write_images, write_numbered


def write(project, path, text="new", overwrite=False):
    with export_file(project, path, overwrite) as draft:
        draft.write_text(text)


def test_only_our_own_unchanged_output_is_replaced_unasked(project, tmp_path):
    path = tmp_path / "out.csv"
    write(project, path, "first")
    write(project, path, "second")
    assert path.read_text() == "second"
    path.write_text("edited by a person")
    with pytest.raises(WouldOverwriteError, match=r"out\.csv.*--force"):
        write(project, path)
    assert path.read_text() == "edited by a person"
    write(project, path, overwrite=True)
    assert path.read_text() == "new" and not list(tmp_path.glob(".*"))


@pytest.mark.parametrize(
    "name",
    [
        *("project/labels.sqlite", "project/LABELS.sqlite-journal", "project/models/a/model.json"),
        *("project/backups/a.sqlite", "project/predictions/a.h5", "project/exports/../imports/a.xml.gz"),
        *("other/labels.sqlite", "in/a.mp4", "in/stills/1.png", "link/a.mp4", "link/stills/1.png"),
    ],
)
def test_force_replaces_neither_a_projects_files_nor_the_media(project, tmp_path, name):
    imported(project, write_numbered(tmp_path / "in" / "a.mp4"), write_images(tmp_path / "in" / "stills", ["1.png"]))
    Project.create(tmp_path / "other").close()
    if name.startswith("link"):
        if os.name != "posix":
            pytest.skip("links need special rights on Windows")
        (tmp_path / "link").symlink_to(tmp_path / "in")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    with pytest.raises(TleapError, match="Choose another name"):
        write(project, tmp_path / name, overwrite=True)
    with pytest.raises(TleapError, match="Choose another name"), export_folder(project, tmp_path, True) as draft:
        (draft / name).resolve().parent.mkdir(parents=True)
        (draft / name).resolve().touch()
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before


def test_an_output_that_was_imported_since_is_media(project, tmp_path):
    with export_folder(project, tmp_path / "out", whole=True) as draft:
        write_images(draft, ["1.png"])
    imported(project, tmp_path / "out")
    with pytest.raises(TleapError, match="needs this file"), export_folder(project, tmp_path / "out") as draft:
        write_images(draft, ["1.png"])
    with export_folder(project, tmp_path / "out", whole=True) as draft:
        (draft / "other.txt").touch()
    assert (tmp_path / "out" / "1.png").exists()
