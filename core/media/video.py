"""Frame-exact video reading: index the packets once, seek to a keyframe, decode forward."""

import hashlib
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path

import av
import numpy as np
from av.stream import Disposition

from core.errors import TleapError, counted
from core.media.index import decode_packet, index_video
from core.media.pixels import Converter
from core.media.planes import Picture
from core.media.source import MediaInfo, Reader
from core.pose.arrays import Image

_FINGERPRINT_BYTES = 1 << 18
_SEEK_TRIES = 3
_STEADY_FRAMES = 0.05
_TAIL_FRAMES = 20
"""How many frames before its end a truncated file can fail to decode."""

_Numbered = Iterator[tuple[int, av.VideoFrame]]


class VideoReader(Reader):
    def __init__(self, path: Path, pair_fields: bool = True) -> None:
        """`pair_fields` is off for records that were stored without `MediaInfo.field_pairs`."""
        self._path = path
        self._frames: _Numbered = iter(())
        self._next: int | None = None
        self._wanted = 0
        self._converter: Converter | None = None
        with self._named_errors():
            self._open()
            try:
                # Frame threads would decode several frames to give the first.
                self._stream.codec_context.thread_type = "SLICE"
                index = index_video(self._container, self._stream, pair_fields)
            finally:
                self.close()
            if index is None:
                raise TleapError(f"{path}: the video has no frames; it is damaged or cut short.")
            self._open()
        self.index, self._at_start = index, True
        self._keyframes = list(index.keyframes)
        self._keyframe_packets: dict[int, tuple[int, int]] = {}
        """For a video without usable timestamps: the DTS and byte position of each keyframe decoded so far."""

    def __len__(self) -> int:
        return len(self.index.times)

    @property
    def fps(self) -> float:
        return self.index.fps

    def pixel_aspect(self) -> float:
        """A pixel's width over its height, in the upright frame."""
        with self._named_errors():
            aspect = float(self._stream.sample_aspect_ratio or 1)
            converter = self._converter or self._decode(0)[1]
        return 1 / aspect if converter.transposed else aspect

    def time(self, frame: int) -> float:
        return float(self.index.times[frame])

    def cheap_frames(self) -> list[int]:
        return self.index.keyframes

    def read(self, frame: int) -> Image:
        with self._named_errors():
            decoded, converter = self._decode(frame)
            return converter.rgb(decoded)

    def picture(self, frame: int) -> Picture:
        with self._named_errors():
            decoded, converter = self._decode(frame)
            return converter.picture(decoded)

    def close(self) -> None:
        self._frames = iter(())
        self._container.close()

    def _open(self) -> None:
        # Only local files: a playlist under a video's name must not make FFmpeg fetch anything.
        self._container = av.open(str(self._path.absolute()), options={"protocol_whitelist": "file"})
        streams = [own for own in self._container.streams.video if not own.disposition & Disposition.attached_pic]
        if not streams or streams[0].codec_context is None:
            self._container.close()
            raise TleapError(f"{self._path}: the file holds no video" + (" of a known kind." if streams else "."))
        self._stream = streams[0]
        self._stream.codec_context.thread_type = "AUTO"

    def _decode(self, frame: int) -> tuple[av.VideoFrame, Converter]:
        if not 0 <= frame < len(self):
            raise TleapError(f"{self._path}: there is no frame {frame}; it has {len(self)}.")
        self._wanted = frame
        keyframe = bisect_right(self._keyframes, frame) - 1
        if self._next is None or not (self._keyframes[keyframe] if keyframe >= 0 else 0) <= self._next <= frame:
            self._frames = self._seek(keyframe, frame)
        for number, decoded in self._frames:
            self._next = number + 1
            if number == frame:
                self._converter = self._converter or Converter(decoded)
                return decoded, self._converter
            if number > frame:
                break
        self._next = None
        raise TleapError(f"{self._path}: frame {frame} cannot be decoded; the video is damaged or cut short.")

    def _seek(self, keyframe: int, frame: int) -> _Numbered:
        """Numbered frames, beginning no later than `frame`."""
        at_start, self._at_start = self._at_start, False
        if at_start and keyframe <= 0:
            return self._numbered(None)
        if at_start and self._stream.codec_context.name == "h264":
            # Only the first packet names the encoder. Without it, FFmpeg garbles what an old x264 wrote in 4:4:4.
            decode_packet(self._stream, next(self._container.demux(self._stream)))
        # In MPEG-TS and with open GOPs a seek can land late: try earlier keyframes, then the start.
        for start in reversed(self._keyframes[max(keyframe + 1 - _SEEK_TRIES, 0) : keyframe + 1]):
            stamps = self.index.stamps
            with suppress(av.PermissionError):  # how FFmpeg refuses a seek
                self._container.seek(
                    self._keyframe_packets[start][0] if stamps is None else int(stamps[start]), stream=self._stream
                )
                frames = self._numbered(start)
                first = next(frames, None)
                if first and first[0] <= frame and first[1].key_frame:
                    return chain([first], frames)
        self._container.close()
        self._open()
        return self._numbered(None)

    def _numbered(self, start: int | None) -> _Numbered:
        """Frames with their numbers. `start` is the keyframe just sought, or None at the start of the file."""
        return self._numbered_by_count(start) if self.index.stamps is None else self._numbered_by_timestamp()

    def _numbered_by_timestamp(self) -> _Numbered:
        stamps = self.index.stamps
        assert stamps is not None
        for packet in self._container.demux(self._stream):
            # Frames before the wanted one are skipped, unless another frame depends on them.
            early = packet.pts is not None and packet.pts < stamps[self._wanted] and not packet.is_keyframe
            # A second field may have no time of its own, and must not be decoded without its first.
            self._stream.codec_context.skip_frame = "NONREF" if early and not self.index.field_pairs else "DEFAULT"
            for frame in decode_packet(self._stream, packet):
                number = len(stamps) if frame.pts is None else int(stamps.searchsorted(frame.pts))
                if number < len(stamps) and stamps[number] == frame.pts:
                    yield number, frame

    def _numbered_by_count(self, start: int | None) -> _Numbered:
        """Each packet's byte position replaces its timestamp, so that a keyframe can be recognised after a seek."""
        number, awaited = start or 0, None if start is None else self._keyframe_packets[start][1]
        times: dict[int, int] = {}
        for packet in self._container.demux(self._stream):
            if awaited is not None and (packet.pos or 0) > awaited and awaited not in times:
                return  # the seek landed late
            if packet.is_keyframe and packet.dts is not None and packet.pos is not None:
                times[packet.pos] = packet.dts
            packet.pts = packet.pos
            for frame in decode_packet(self._stream, packet):
                if awaited not in (None, frame.pts):
                    continue
                awaited = None
                if frame.pts in times and frame.key_frame and number > (self._keyframes or [-1])[-1]:
                    self._keyframes.append(number)
                    self._keyframe_packets[number] = times[frame.pts], frame.pts
                yield number, frame
                number += 1

    @contextmanager
    def _named_errors(self) -> Iterator[None]:
        try:
            yield
        except av.FFmpegError as error:
            self._next = None
            cause = error.strerror if isinstance(error, OSError) else "damaged, cut short, or not a video"
            raise TleapError(f"{self._path}: cannot be read: {cause}.") from error


def probe_video(path: Path) -> MediaInfo:
    with VideoReader(path) as reader:
        height, width = reader.read(0).shape[:2]
        frames = _readable_frames(reader) if reader.index.may_be_truncated else len(reader)
        short = reader.index.cut_short or frames < len(reader)
        warning = f"The file ends early, or its header is wrong: it has {counted(frames, 'whole frame')}."
        drift = np.abs(reader.index.times * reader.fps - np.arange(len(reader))).max()
        return MediaInfo(
            "video",
            frames,
            width,
            height,
            reader.fps,
            fingerprint_video(path),
            steady=bool(drift < _STEADY_FRAMES),
            warning=warning if short else "",
            pixel_aspect=reader.pixel_aspect(),
            fps_guessed=reader.index.fps_guessed,
            field_pairs=reader.index.field_pairs,
        )


def _readable_frames(reader: VideoReader) -> int:
    if not reader.cheap_frames():  # the end could be reached only by decoding everything
        return len(reader)
    for frame in range(max(len(reader) - _TAIL_FRAMES, 1), len(reader)):
        try:
            reader.picture(frame)
        except TleapError:
            return frame
    return len(reader)


def fingerprint_video(path: Path) -> str:
    """A digest of the size, start, middle and end, which costs the same for any length."""
    size = path.stat().st_size
    digest = hashlib.sha256(str(size).encode())
    with path.open("rb") as file:
        for offset in (0, size // 2, max(0, size - _FINGERPRINT_BYTES)):
            file.seek(offset)
            digest.update(file.read(_FINGERPRINT_BYTES))
    return digest.hexdigest()
