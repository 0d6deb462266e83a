"""Which frames a video holds and when they are shown. This comes from its packets, since headers are often wrong."""

from array import array
from dataclasses import dataclass

import av
import numpy as np
from av.container import InputContainer

from core.media.fields import FieldPairer
from core.pose.arrays import Floats, Ints

DEFAULT_FPS = 25
_NO_STAMP = -(2**63)
_MAX_REORDERING = 32
"""No codec stores a frame more than this many places from where it is shown."""
_MAX_B_FRAMES = 4
"""In a file that is cut short, up to this many of the last frames may follow B-frames that were lost."""
_STREAMED = {"mpegts", "mpeg", "h264", "hevc"}
"""Formats that do not say when they are cut short."""


@dataclass(frozen=True, eq=False)
class Index:
    times: Floats
    """For each frame, seconds since the first."""
    stamps: Ints | None
    """Each frame's timestamp. None where those cannot tell frames apart, so that frames must be counted."""
    keyframes: list[int]
    cut_short: bool
    may_be_truncated: bool
    """The last frames may not decode."""
    fps_guessed: bool
    field_pairs: bool
    """`MediaInfo` explains this field and the one before."""

    @property
    def fps(self) -> float:
        span = float(self.times[-1])
        return (len(self.times) - 1) / span if span else float(DEFAULT_FPS)


def index_video(container: InputContainer, stream: av.VideoStream, pair_fields: bool) -> Index | None:
    """Reads the whole file, and decodes up to the first picture. None if there is no picture."""
    stored, keys = array("q"), array("q")
    first: av.VideoFrame | None = None
    packets, corrupt = 0, False
    pairer, field_pairs = FieldPairer(stream), False
    for packet in container.demux(stream):
        if first is None and (frames := decode_packet(stream, packet)):
            first = frames[0]
        if not packet.size:
            continue
        packets, corrupt = packets + 1, packet.is_corrupt
        if pair_fields and pairer.is_second_field(packet):
            field_pairs = True
        elif not packet.is_discard:  # an edit list hides these frames
            stored.append(_NO_STAMP if packet.pts is None else packet.pts)
            if packet.is_keyframe:
                keys.append(stored[-1])
    if first is None or not stored:
        return None

    order, stated_rate = np.array(stored), _stated_rate(container, stream)
    stamps, rate = np.unique(order), stated_rate or DEFAULT_FPS
    timed = len(stamps) == len(order) and stamps[0] != _NO_STAMP and stream.time_base is not None
    # Recordings that were joined start their clocks again.
    timed = timed and bool(np.abs(stamps.searchsorted(order) - np.arange(len(order))).max() <= _MAX_REORDERING)
    times = (stamps - stamps[0]) * float(stream.time_base or 0) if timed else np.arange(len(order)) / rate
    cut_short = corrupt or _ends_early(container, stream, packets, float(times[-1]))
    may_be_truncated = cut_short or container.format.name in _STREAMED
    fps_guessed = stated_rate is None and (_is_raw_stream(container) or not timed)
    # AVI's timestamps follow the order of storage. With B-frames, that is not the order shown.
    if not timed or (container.format.name == "avi" and stream.codec_context.has_b_frames):
        times = times[: max(len(times) - _MAX_B_FRAMES, 1)] if cut_short else times
        return Index(times, None, [], cut_short, may_be_truncated, fps_guessed, field_pairs)

    # A recording that begins between keyframes has packets that give no picture.
    start = int(stamps.searchsorted(first.pts or 0)) if first.pts in stamps else 0
    stop = max(_whole_frames(stamps, order[-1] if corrupt else None) if cut_short else len(stamps), start + 1)
    stamps = stamps[start:stop]
    keyframes = np.flatnonzero(np.isin(stamps, keys)).tolist()
    return Index(
        times[start:stop] - times[start], stamps, keyframes, cut_short, may_be_truncated, fps_guessed, field_pairs
    )


def decode_packet(stream: av.VideoStream, packet: "av.Packet[av.VideoStream]") -> list[av.VideoFrame]:
    """A damaged packet gives no frames and no error, so that the frames still in the decoder are not lost."""
    try:
        return stream.decode(packet)
    except av.InvalidDataError:
        return []


def _is_raw_stream(container: InputContainer) -> bool:
    """Whether the file is an encoder's output without a container, such as raw H.264."""
    return bool(container.format.flags & av.format.Flags.no_timestamps.value) or container.format.name.endswith("_pipe")


def _stated_rate(container: InputContainer, stream: av.VideoStream) -> float | None:
    """For a raw stream, FFmpeg makes up 25 frames a second. Only a rate in the codec's own header is real."""
    rate = stream.codec_context.framerate if _is_raw_stream(container) else stream.guessed_rate
    return float(rate) if rate else None


def _ends_early(container: InputContainer, stream: av.VideoStream, packets: int, seconds: float) -> bool:
    """Whether the header promises clearly more than the file holds."""
    if "mp4" in container.format.name:
        return packets < len(stream.index_entries)
    rate = float(stream.average_rate or DEFAULT_FPS)
    promised = stream.frames / rate
    if not promised and len(container.streams) == 1:
        promised = (container.duration or 0) / av.time_base
    return promised > 1.1 * seconds + 3 / rate


def _whole_frames(stamps: Ints, corrupt: int | None) -> int:
    """How many frames of a truncated file are usable. Those after lost B-frames would get wrong numbers."""
    stamps = stamps if corrupt is None else stamps[stamps < corrupt]
    if len(stamps) < 3:
        return len(stamps)
    steps = np.diff(stamps)
    gaps = np.flatnonzero(steps > 1.5 * np.median(steps)) + 1
    return int(min(gaps[gaps >= len(stamps) - _MAX_B_FRAMES], default=len(stamps)))
