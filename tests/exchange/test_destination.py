"""An output replaces nothing that matters, is whole or absent, and does not tell where the user's files are."""

import errno
import os
from pathlib import Path

import numpy as np
import pytest

from core.errors import TleapError
from core.exchange.destination import WouldOverwriteError, export_file, export_folder
from core.exchange.export_formats import FORMATS
from core.exchange.exporting import Export, export
from core.project.project import Project
from tests.helpers import MOUSE, image_xml, imported, write_dlc_predictions, write_images, write_numbered, write_xml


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


@pytest.fixture
def study(tmp_path, monkeypatch):
    """A project and its media in a user's home folder."""
    home = tmp_path / "users" / "jdoe"
    monkeypatch.setattr(Path, "home", lambda: home)
    write_numbered(home / "in" / "clip.mp4", 40)
    write_xml(home / "in" / "task.xml", image_xml(1), source="clip.mp4")
    write_dlc_predictions(home / "in" / "clipDLC_net.csv", np.array([list(MOUSE.values())] * 40) + 1)
    with Project.create(home / "project") as project:
        imported(project, home / "in")
        yield project


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


EXPORTS = [(name, both) for name, kind in FORMATS.items() for both in (False, True) if both or not kind.picture]


@pytest.mark.parametrize(("name", "predictions"), EXPORTS)
def test_no_export_holds_the_home_folder_or_an_absolute_path(study, tmp_path, name, predictions):
    for folder in (Path.home() / "out", tmp_path / "shared"):
        notes = export(study, folder / f"a{FORMATS[name].suffix}", Export(name, predictions)).notes
        data = b"".join(contents(folder).values())
        assert data and b"jdoe" not in data and tmp_path.name.encode() not in data
        if FORMATS[name].names_media(predictions):
            assert any("only the name of" in note for note in notes) == (folder.name == "shared")
            assert (b"../in/clip.mp4" in data) == (folder.name == "out") and b"clip.mp4" in data


@pytest.mark.parametrize(("name", "predictions"), EXPORTS)
def test_a_disk_that_fills_up_gives_an_error_and_leaves_the_earlier_export(study, tmp_path, name, predictions):
    resource = pytest.importorskip("resource")
    path, wanted = tmp_path / "out" / f"a{FORMATS[name].suffix}", Export(name, predictions)
    export(study, path, wanted)
    before, limits = contents(path.parent), resource.getrlimit(resource.RLIMIT_FSIZE)
    for share in (0, 0.5, 0.95):
        resource.setrlimit(resource.RLIMIT_FSIZE, (int(share * max(map(len, before.values()))), limits[1]))
        try:
            with pytest.raises(OSError) as caught:
                export(study, path, wanted)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert caught.value.errno == errno.EFBIG and contents(path.parent) == before


def test_a_disk_that_fills_up_leaves_no_part_of_a_prediction_file(study):
    resource = pytest.importorskip("resource")
    store, (video,), limits = study.predictions, study.videos(), resource.getrlimit(resource.RLIMIT_FSIZE)
    found, before = store.read_frames(study.predictors().shown.id, video), contents(store.folder)
    for share in (0, 0.5, 0.95):
        resource.setrlimit(resource.RLIMIT_FSIZE, (int(share * max(map(len, before.values()))), limits[1]))
        try:
            with pytest.raises(OSError) as caught:
                store.write_part("other", video, found)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert caught.value.errno == errno.EFBIG and contents(store.folder) == before
