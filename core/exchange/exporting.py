"""Exporting a project's labels or predictions."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from core.errors import TleapError, counted
from core.exchange.destination import export_file, export_folder
from core.exchange.export_formats import export_format
from core.exchange.points_export import point_rows
from core.exchange.selection import Selection
from core.formats.outgoing import Outgoing, Videos
from core.formats.points_csv import write_points
from core.pose.skeleton import Skeleton
from core.project.project import Project
from core.project.records import Video

_DATA_SETS = ("coco", "yolo")


@dataclass(frozen=True)
class Export:
    format: str = "csv"
    predictions: bool = False
    model: str | None = None
    """Whose predictions; by default, those that the project shows."""
    videos: Sequence[Video] | None = None
    frames: range | None = None
    """For a picture, or a part of a video."""
    all_keyframes: bool = False
    """For CVAT: leave nothing to its interpolation."""
    overwrite: bool = False


@dataclass(frozen=True)
class Exported:
    count: int
    noun: str
    notes: list[str]

    @property
    def summary(self) -> str:
        return counted(self.count, self.noun)


def export_csv(project: Project, path: Path | str, predictions: bool = False, overwrite: bool = False) -> int:
    """Write the labels, or the current model's predictions. Returns the number of points."""
    return export(project, path, Export("csv", predictions, overwrite=overwrite)).count


def export(
    project: Project, path: Path | str, wanted: Export, report: Callable[[str], None] = lambda _: None
) -> Exported:
    """The file or folder appears whole or not at all. `report` gets progress."""
    path, kind = Path(path), export_format(wanted.format)
    selection = Selection(project, wanted.videos, wanted.model, report)
    one_file = bool(kind.suffix) and (not kind.each_video or path.suffix.casefold() == kind.suffix)
    if wanted.frames and kind.name not in ("mp4", "png"):
        raise TleapError("Frames can be chosen only for the formats mp4 and png.")
    with (
        export_file(project, path, wanted.overwrite)
        if one_file
        else export_folder(project, path, wanted.overwrite, whole=kind.name in _DATA_SETS)
    ) as draft:
        write = _write_picture if kind.picture else _write_points
        count, noun = write(draft, kind.name, selection, wanted)
    return Exported(count, noun, selection.notes)


def _write_points(path: Path, name: str, selection: Selection, wanted: Export) -> tuple[int, str]:
    predictions, points = wanted.predictions or bool(wanted.model), 0
    if name == "csv":
        return write_points(path, point_rows(selection, predictions)), "point"
    if name == "cvat":
        from core.exchange.cvat_export import write_tasks

        return write_tasks(path, selection, predictions, wanted.all_keyframes), "point"

    def counting(videos: Videos) -> Iterator[Outgoing]:
        nonlocal points
        for video in videos:
            points += video.poses.points
            yield video

    videos = selection.predicted() if predictions else selection.labelled()
    if name in _DATA_SETS or not (predictions or name == "sleap"):
        videos = selection.with_media(videos)
    outgoing, write = counting(selection.outgoing(videos, predictions)), _writer(name)
    if name == "nwb" and path.is_dir():
        for video in outgoing:
            write(path / f"{video.stem}.nwb", selection.skeleton, [video])
    else:
        selection.notes += write(path, selection.skeleton, outgoing) or []
    return points, "point"


def _writer(name: str) -> Callable[[Path, Skeleton, Videos], list[str] | None]:
    """Each loads libraries of its own, which takes up to seconds. It may return notes."""
    match name:
        case "dlc":
            from core.formats.deeplabcut_writer import write_dlc

            return write_dlc
        case "sleap":
            from core.formats.sleap import write_slp

            return write_slp
        case "nwb":
            from core.formats.nwb import write_nwb

            return write_nwb
    from core.formats import coco, tleap_csv, yolo

    writers: dict[str, Callable[[Path, Skeleton, Videos], list[str] | None]]
    writers = {"coco": coco.write_coco, "yolo": yolo.write_yolo, "t-leap": tleap_csv.write_tleap_csv}
    return writers[name]


def _write_picture(path: Path, name: str, selection: Selection, wanted: Export) -> tuple[int, str]:
    from core.exchange.model_report import write_model_report
    from core.exchange.showing import write_movie, write_still

    project, videos = selection.project, selection.videos
    if name == "html":
        write_model_report(path, project, selection.shown or project.require_model())
        return 1, "report"
    if path.is_dir():
        shown = [video for video in videos if video.trajectory_only]
        shown += selection.with_media([v for v in videos if not v.trajectory_only]) if len(shown) < len(videos) else []
        paths = (path / f"{selection.stem(video.name)}.mp4" for video in shown)
        return sum(write_movie(own, selection, v, wanted.frames) for own, v in zip(paths, shown, strict=True)), "frame"
    if len(videos) != 1:
        raise TleapError(
            f"{path.name}: name the one video to show" + ", or give a folder for them all" * (name == "mp4") + "."
        )
    if name == "mp4":
        return write_movie(path, selection, videos[0], wanted.frames), "frame"
    write_still(path.with_suffix(".png"), selection, videos[0], wanted.frames.start if wanted.frames else 0)
    path.with_suffix(".png").replace(path)
    return 1, "frame"
