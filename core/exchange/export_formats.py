"""The formats that can be exported. To add one, write its module and give it a line in `FORMATS`.

Nothing heavy is loaded here, since the command's help lists them.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from core.errors import TleapError


@dataclass(frozen=True)
class ExportFormat:
    name: str
    title: str
    about: str
    writer: str
    """As `module:function` within `core`, loaded when it is needed.

    One in `formats` takes a path, the skeleton and `ExportVideo`s, and may return notes for the user.
    One in `exchange` needs more of the project: it takes a path and the `Selection`, and returns how much it wrote.
    """
    suffix: str = ""
    """Of the one file that it writes; empty for a folder."""
    each_video: bool = False
    """Given a name without that suffix, it writes a folder with a file for each video."""
    pictures: Literal["never", "labels", "always"] = "never"
    """When it writes the frames too. With "always", the files make one data set."""
    media_paths: Literal["never", "labels", "always"] = "never"
    """When it holds the paths of the media."""
    trains: bool = True
    """Other tools train on its labels, so it gets only those that are fit for that."""
    unit: Literal["point", "frame", "report"] = "point"

    @property
    def picture(self) -> bool:
        """It is for looking at, and shows labels and predictions together."""
        return self.unit != "point"

    def names_media(self, predictions: bool) -> bool:
        return self.media_paths == "always" or (self.media_paths == "labels" and not predictions)


# fmt: off
FORMATS = {own.name: own for own in (
    ExportFormat("csv", "Table (CSV)", "A row for each point, for spreadsheets, R and Python.",
                 "formats.points_csv:write_points", ".csv", trains=False),
    ExportFormat("cvat", "CVAT XML", "A file for each task, to upload as CVAT 1.1. Its other shapes are kept.",
                 "exchange.cvat_export:write_tasks"),
    ExportFormat("dlc", "DeepLabCut", "Labels as a project with their pictures; predictions as H5 and CSV.",
                 "formats.deeplabcut_writer:write_dlc", pictures="labels", media_paths="labels"),
    ExportFormat("sleap", "SLEAP", "One file that refers to the videos where they are.",
                 "formats.sleap_writer:write_slp", ".slp", media_paths="always"),
    ExportFormat("nwb", "NWB (ndx-pose)", "For archives such as DANDI, and for analysis.",
                 "formats.nwb_writer:write_nwb", ".nwb", each_video=True, media_paths="always"),
    ExportFormat("coco", "COCO Keypoints", "One JSON file, with the frames as pictures.",
                 "formats.coco_writer:write_coco", pictures="always"),
    ExportFormat("yolo", "YOLO Pose", "A data set for Ultralytics, with pictures, in this project's split.",
                 "formats.yolo_writer:write_yolo", pictures="always"),
    ExportFormat("t-leap", "T-LEAP CSV", "The authors' layout: a table for each video, and for labels their frames.",
                 "formats.tleap_csv_writer:write_tleap_csv", pictures="labels"),
    ExportFormat("mp4", "Video with the points (MP4)", "The video with its points drawn in, to show to others.",
                 "exchange.overlay:write_movies", ".mp4", each_video=True, unit="frame"),
    ExportFormat("png", "Still with the points (PNG)", "One frame, at its full size.",
                 "exchange.overlay:write_still", ".png", unit="frame"),
    ExportFormat("html", "Report of a model (HTML)", "One page: data, split, settings, charts and worst frames.",
                 "exchange.model_report:write_model_report", ".html", unit="report"),
)}
# fmt: on


def export_format(name: str) -> ExportFormat:
    if (found := FORMATS.get(name.casefold())) is None:
        raise TleapError(f"There is no format '{name}'. Choose: {', '.join(FORMATS)}.")
    return found


def format_for(path: Path, name: str | None = None) -> ExportFormat:
    """The format of this name, else the one with the path's suffix, else CSV."""
    by_suffix = {own.suffix: own.name for own in FORMATS.values() if own.suffix}
    return export_format(name or by_suffix.get(path.suffix.casefold(), "csv"))
