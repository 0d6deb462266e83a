"""The job that links stored detections into tracks. It needs no torch."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from core.errors import StoppedError, TleapError
from core.jobs import messages
from core.jobs.messages import Event, LinkJob, VideoToLink
from core.media.opening import Media
from core.pose.arrays import Ints
from core.pose.final import final_poses
from core.pose.table import PoseTable
from core.pose.tracks import MAIN_TRACK, UNTRACKED
from core.project.links import Links
from core.project.prediction_store import PredictionStore
from core.tracking.colours import BodyColours, body_colours

_FEWEST_DECODED, _DECODED_SHARE = 3000, 1 / 30
"""Colours come from this many frames, or this share of a longer video. Decoding is most of the time that it takes."""
_KEYFRAME_COST = 4
"""In other frames."""
_SAMPLE_EVERY = 3


def link_videos(job: LinkJob, emit: Callable[[Event], None], should_stop: Callable[[], bool]) -> None:
    """A video that is stopped halfway keeps the links that it had."""
    for wanted in job.videos:

        def report(share: float, name: str = wanted.video.name) -> None:
            if should_stop():
                raise StoppedError
            emit(messages.LinkProgress(name, share))

        try:
            if not job.only_untracked or job.predictions.has_untracked(wanted.model, wanted.video):
                _link_video(wanted, job.predictions, emit, report)
        except StoppedError:
            return
        except TleapError as error:  # one bad video does not stop the others
            emit(messages.Warned(str(error)))


def frames_to_sample(keyframes: Sequence[int], frames: int) -> list[int]:
    """Spread over the video, and so soon after keyframes that little else has to be decoded."""
    budget = max(_FEWEST_DECODED, int(frames * _DECODED_SHARE))
    groups = list(pairwise([*keyframes, frames]))
    if frames <= budget:
        return list(range(0, frames, _SAMPLE_EVERY))
    groups = groups[:: len(groups) * _KEYFRAME_COST // budget + 1]
    depth = budget // len(groups) - _KEYFRAME_COST + 1
    return [frame for start, stop in groups for frame in range(start, min(start + depth, stop), _SAMPLE_EVERY)]


def _link_video(
    wanted: VideoToLink, store: PredictionStore, emit: Callable[[Event], None], report: Callable[[float], None]
) -> None:
    from core.tracking.linking import link  # SciPy is slow to load, and a video of one animal never needs it

    report(0)
    model, video, colours = wanted.model, wanted.video, None
    parts = [store.read_part(model, video, part) for part in store.parts(model, video)]
    if not parts:
        raise TleapError(f"{video.name}: its predictions have gone. Is the project's drive connected?")
    table = PoseTable.stacked([part.table for part in parts])
    parts = [replace(part, table=table.during(part.frames)) for part in parts]  # so that they are in memory once
    tracks, placed = np.full(len(table), UNTRACKED), table.placed.any(axis=1)
    table = table.rows(np.asarray(placed))
    if wanted.media and len(table):
        try:
            colours = _colours(wanted.media, table, lambda share: report(share / 2))
        except TleapError as error:
            emit(messages.Warned(f"{error} The animals were linked without their colours."))
    named, hinted = _names(wanted, table)
    linking = link(
        table,
        wanted.animals,
        labelled=wanted.labelled,
        named=named,
        hinted=hinted,
        colours=colours,
        breaks=video.info.breaks,
        report=lambda share: report((1 + share) / 2),
    )
    tracks[placed] = linking.track
    store.write_links(model, video, Links.of(parts, tracks, linking.crossings, wanted.animals))
    emit(messages.LinksReady(model, video.id))


def _colours(media: Media, table: PoseTable, report: Callable[[float], None]) -> BodyColours | None:
    rows, values = [], []
    with media.open() as reader:
        frames = frames_to_sample(reader.cheap_frames() or [0], media.info.frames)
        for done, frame in enumerate(frames):
            if done % 20 == 0:
                report(done / len(frames))
            if len(own := np.arange(*np.searchsorted(table.frame, (frame, frame + 1)))):
                rows.append(own)
                values.append(body_colours(reader.read(frame), table.xy[own]))
    return BodyColours(np.concatenate(rows), np.concatenate(values)) if rows else None


def _names(wanted: VideoToLink, table: PoseTable) -> tuple[Ints, Ints]:
    """For each detection: the track that a person's label gives it, and the one that it merely had before."""
    named, hinted = np.full(len(table), UNTRACKED), np.where(table.track == MAIN_TRACK, UNTRACKED, table.track)
    rows = np.flatnonzero(np.isin(table.frame, list(wanted.labels)))
    final = final_poses(wanted.labels, table.rows(rows))
    for frame, label, detection in zip(final.table.frame.tolist(), final.label, final.detection, strict=True):
        if label >= 0 and detection >= 0 and (pose := wanted.labels[frame].poses[label]).track != UNTRACKED:
            (hinted if pose.inherited else named)[rows[detection]] = pose.track
    return named, hinted
