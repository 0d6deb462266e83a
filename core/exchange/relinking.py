"""Finding a project's missing media again after a folder was moved."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from natsort import natsorted

from core.errors import TleapError, counted
from core.media.images import fingerprint_folder
from core.media.names import on_disk, readable
from core.media.source import TIFF_SUFFIXES, VIDEO_SUFFIXES
from core.media.video import fingerprint_video
from core.project.project import Project
from core.project.records import Video


def relink(project: Project, folder: Path | str, report: Callable[[str], None] = lambda _: None) -> tuple[int, int]:
    """Look in and below a folder, by content and not by name. Returns how many were found, and how many were not."""
    folder = on_disk(Path(folder)).resolve()
    if not folder.is_dir():
        raise TleapError(f"{folder}: there is no such folder.")
    missing = [video for video in project.videos() if project.locate(video) is None and not video.trajectory_only]
    clips: dict[str, list[Video]] = defaultdict(list)
    for video in (video for video in missing if video.info.kind == "video"):
        clips[video.info.fingerprint].append(video)
    by_image: dict[str, list[Video]] = defaultdict(list)
    for video in (video for video in missing if video.info.images):
        by_image[video.info.images[0]].append(video)
    found: dict[str, Video] = {}
    for path in folder.rglob("*"):
        if len(found) == len(missing):
            break
        with suppress(TleapError, OSError):  # whatever cannot be read is not what is missing
            if clips and path.suffix.casefold() in VIDEO_SUFFIXES | TIFF_SUFFIXES:
                report(f"Looking at {readable(path.name)}")
                for same in clips.get(fingerprint_video(path), ()):
                    found.setdefault(same.id, project.linked(same, path))
            for video in by_image.get(readable(path.name), ()):
                if fingerprint_folder(path.parent, natsorted(video.info.images)) == video.info.fingerprint:
                    found.setdefault(video.id, project.linked(video, path.parent))
    project.put_videos(f"Find {counted(len(found), 'video')}", found.values())
    return len(found), len(missing) - len(found)
