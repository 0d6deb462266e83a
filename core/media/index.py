"""Which frames a video holds and when they are shown, from its packets. Its header is not believed."""

from array import array
from dataclasses import dataclass

import av
import numpy as np
from av.container import InputContainer

from core.media.fields import FieldPairer
from core.pose.arrays import Floats, Ints

DEFAULT_FPS = 25
_NO_STAMP = -(2**63)
_REORDERING = 32
"""No codec stores a frame further than this from its place."""
_AHEAD = 4
"""Of the last frames in a file that is cut short, this many may have been stored ahead of lost B-frames."""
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
    may_be_torn: bool
    """The last frames may not decode."""
    fps_guessed: bool
    field_pairs: bool
    """Both as in `MediaInfo`."""

    @property
    def fps(self) -> float:
        span = float(self.times[-1])
        return (len(self.times) - 1) / span if span else float(DEFAULT_FPS)


def index_video(container: InputContainer, stream: av.VideoStream, pair_fields: bool) -> Index | None:
    """Reads the whole file, and decodes up to the first picture. None if there is no picture."""
    stored, keys = array("q"), array("q")
    first: av.VideoFrame | None = None
    packets, torn = 0, False
    pairer, field_pairs = FieldPairer(stream), False
    for packet in container.demux(stream):
        if first is None and (frames := decode_packet(stream, packet)):
            first = frames[0]
        if not packet.size:
            continue
        packets, torn = packets + 1, packet.is_corrupt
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
    timed = timed and bool((np.abs(stamps.searchsorted(order) - np.arange(len(order))) <= _REORDERING).all())
    times = (stamps - stamps[0]) * float(stream.time_base or 0) if timed else np.arange(len(order)) / rate
    cut_short = torn or _ends_early(container, stream, packets, float(times[-1]))
    may_be_torn = cut_short or container.format.name in _STREAMED
    fps_guessed = stated_rate is None and (_is_bare(container) or not timed)
    # AVI stamps packets in storage order, which B-frames make differ from the order shown.
    if not timed or (container.format.name == "avi" and stream.codec_context.has_b_frames):
        times = times[: max(len(times) - _AHEAD * cut_short, 1)]
        return Index(times, None, [], cut_short, may_be_torn, fps_guessed, field_pairs)

    # A recording that begins between keyframes has packets that give no picture.
    start = int(stamps.searchsorted(first.pts or 0)) if first.pts in stamps else 0
    stop = max(_whole_frames(stamps, order[-1] if torn else None) if cut_short else len(stamps), start + 1)
    stamps = stamps[start:stop]
    keyframes = np.flatnonzero(np.isin(stamps, keys)).tolist()
    return Index(times[start:stop] - times[start], stamps, keyframes, cut_short, may_be_torn, fps_guessed, field_pairs)


def decode_packet(stream: av.VideoStream, packet: "av.Packet[av.VideoStream]") -> list[av.VideoFrame]:
    """A packet that cannot be decoded loses its own frame, not those that the decoder still holds."""
    try:
        return stream.decode(packet)
    except av.InvalidDataError:
        return []


def _is_bare(container: InputContainer) -> bool:
    """Whether the file is only what an encoder put out, such as raw H.264."""
    return bool(container.format.flags & av.format.Flags.no_timestamps.value) or container.format.name.endswith("_pipe")


def _stated_rate(container: InputContainer, stream: av.VideoStream) -> float | None:
    """For a bare stream, FFmpeg makes up 25 frames a second. Only a rate in the codec's own header is real."""
    rate = stream.codec_context.framerate if _is_bare(container) else stream.guessed_rate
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


def _whole_frames(stamps: Ints, torn: int | None) -> int:
    """Of a file that is cut short. A frame stored ahead of lost B-frames must not take the number of one of them."""
    stamps = stamps if torn is None else stamps[stamps < torn]
    if len(stamps) < 3:
        return len(stamps)
    steps = np.diff(stamps)
    gaps = np.flatnonzero(steps > 1.5 * np.median(steps)) + 1
    return int(min(gaps[gaps >= len(stamps) - _AHEAD], default=len(stamps)))
