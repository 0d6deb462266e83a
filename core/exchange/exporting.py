"""Exporting a project's labels or final poses."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name

from core.errors import TleapError, counted, listing
from core.exchange.destination import export_file, export_folder
from core.exchange.export_formats import ExportFormat, export_format
from core.exchange.selection import Export, Selection
from core.project.project import Project

__all__ = ["Export", "Exported", "export", "export_csv"]


@dataclass(frozen=True)
class Exported:
    count: int
    noun: str
    notes: list[str]

    @property
    def summary(self) -> str:
        return counted(self.count, self.noun)


def export_csv(project: Project, path: Path | str, predictions: bool = False, overwrite: bool = False) -> int:
    """Write the labels, or the predictions with their corrections. Returns the number of points."""
    return export(project, path, Export("csv", predictions, overwrite=overwrite)).count


def export(
    project: Project, path: Path | str, wanted: Export, report: Callable[[str], None] = lambda _: None
) -> Exported:
    """The file or folder appears whole or not at all. `report` gets progress."""
    path, kind = Path(path), export_format(wanted.format)
    if wanted.frames and kind.unit != "frame":
        raise TleapError("Frames can be chosen only for the formats mp4 and png.")
    selection = Selection(project, wanted, report)
    if kind.suffix and (not kind.each_video or path.suffix.casefold() == kind.suffix):
        folder, destination = path.parent, export_file(project, path, wanted.overwrite)
    else:
        folder, destination = path, export_folder(project, path, wanted.overwrite, whole=kind.pictures == "always")
    with destination as draft:
        if kind.writer.startswith("formats."):
            count = _write_poses(draft, folder, kind, selection)
        else:
            count = resolve_name(f"core.{kind.writer}")(draft, selection)
    return Exported(count, kind.unit, selection.notes)


def _write_poses(draft: Path, folder: Path, kind: ExportFormat, selection: Selection) -> int:
    """`folder` is where the files will be in the end. Returns the number of points."""
    write = resolve_name(f"core.{kind.writer}")
    chosen = selection.predicted() if selection.predictions else selection.labelled(required=kind.trains)
    if kind.pictures == "always" or (kind.pictures == "labels" and not selection.predictions):
        chosen = selection.with_media(chosen)
    videos = selection.export_videos(chosen, folder, kind.trains)
    if kind.each_video and draft.is_dir():
        for video in videos:
            write(draft / f"{video.stem}{kind.suffix}", selection.skeleton, [video])
    else:
        selection.notes += write(draft, selection.skeleton, videos) or []
    unlinked = [
        video.name
        for video in videos
        if video.media and not (folder.resolve() / video.relative_path).resolve().exists()
    ]
    if kind.names_media(selection.predictions) and unlinked:
        selection.notes.append(
            f"The file gives only the name of {listing(unlinked, 3)}, since the path would show your own folders. "
            "Keep it beside the media, or tell the other program where they are."
        )
    return sum(video.summary.points for video in videos)
