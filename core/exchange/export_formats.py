"""What can be exported. It loads nothing heavy, since the command's help lists it."""

from dataclasses import dataclass

from core.errors import TleapError


@dataclass(frozen=True)
class ExportFormat:
    name: str
    title: str
    about: str
    suffix: str = ""
    """Of the one file that it writes; empty for a folder."""
    each_video: bool = False
    """Given a name without that suffix, it writes a folder with a file for each video."""
    picture: bool = False
    """It shows labels and predictions together."""


FORMATS = {
    own.name: own
    for own in (
        ExportFormat("csv", "Table (CSV)", "A row for each point, for spreadsheets, R and Python.", ".csv"),
        ExportFormat(
            "cvat", "CVAT XML", "A file for each task, to upload as CVAT 1.1. Its other shapes and attributes are kept."
        ),
        ExportFormat("dlc", "DeepLabCut", "Labels as a project with their pictures; predictions as H5 and CSV."),
        ExportFormat("sleap", "SLEAP", "One file that refers to the videos where they are.", ".slp"),
        ExportFormat("nwb", "NWB (ndx-pose)", "For archives such as DANDI, and for analysis.", ".nwb", each_video=True),
        ExportFormat("coco", "COCO Keypoints", "One JSON file, with the frames as pictures."),
        ExportFormat("yolo", "YOLO Pose", "A data set for Ultralytics, with pictures, in this project's split."),
        ExportFormat(
            "t-leap", "T-LEAP CSV", "The authors' layout: a table for each video, and for labels their frames."
        ),
        ExportFormat("mp4", "Video with the points (MP4)", "To show people.", ".mp4", each_video=True, picture=True),
        ExportFormat("png", "Still with the points (PNG)", "One frame, at its full size.", ".png", picture=True),
        ExportFormat(
            "html",
            "Report of a model (HTML)",
            "One page: data, split, settings, charts and worst frames.",
            ".html",
            picture=True,
        ),
    )
}


def export_format(name: str) -> ExportFormat:
    if (found := FORMATS.get(name.casefold())) is None:
        raise TleapError(f"There is no format '{name}'. Choose: {', '.join(FORMATS)}.")
    return found
