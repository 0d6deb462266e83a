"""Frame-exact video reading: index the packets once, seek to a keyframe, decode forward."""

import hashlib
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from core.errors import TleapError
from core.media.source import MediaInfo, Reader
from core.pose.arrays import Image

_FINGERPRINT_BYTES = 1 << 18
_DEFAULT_FPS = 25


class VideoReader(Reader):
    def __init__(self, path: Path) -> None:
        self._path = path
        self._frames: Iterator[tuple[int, av.VideoFrame]] = iter(())
        self._next: int | None = None
        self._wanted = 0
        self._reformatter = VideoReformatter()
        with self._named_errors():
            self._open()
            try:
                self._index()
            except BaseException:
                self.close()
                raise

    def __len__(self) -> int:
        return len(self._times)

    @property
    def fps(self) -> float:
        span = float(self._times[-1])
        return (len(self) - 1) / span if span else float(_DEFAULT_FPS)

    def time(self, frame: int) -> float:
        return float(self._times[frame])

    def cheap_frames(self) -> list[int]:
        return self._keyframes

    def read(self, frame: int) -> Image:
        if not 0 <= frame < len(self):
            raise TleapError(f"{self._path}: there is no frame {frame}; it has {len(self)}.")
        self._wanted = frame
        with self._named_errors():
            for number, decoded in self._decode_towards(frame):
                self._next = number + 1
                if number == frame:
                    picture = self._reformatter.reformat(decoded, format="rgb24").to_ndarray()
                    return np.ascontiguousarray(np.rot90(picture, round(decoded.rotation / 90)))
                if number > frame:
                    break
        self._next = None
        raise TleapError(f"{self._path}: frame {frame} cannot be decoded; the video is damaged or cut short.")

    def close(self) -> None:
        self._frames = iter(())
        self._container.close()

    def _open(self) -> None:
        # Only local files: a playlist under a video's name must not make FFmpeg fetch anything.
        self._container = av.open(
            str(self._path.absolute()), options={"protocol_whitelist": "file"}, metadata_errors="replace"
        )
        if not self._container.streams.video:
            self._container.close()
            raise TleapError(f"{self._path}: the file holds no video.")
        self._stream = self._container.streams.video[0]
        self._stream.thread_type = "AUTO"

    def _index(self) -> None:
        stream = self._stream
        stamps: list[int | None] = []
        keyframes = []
        packets, cut = 0, False
        for packet in self._container.demux(stream):
            if not packet.size:
                continue
            packets += 1
            cut = packet.is_corrupt
            if not packet.is_discard:  # an edit list hides these frames
                stamps.append(packet.pts)
                if packet.is_keyframe:
                    keyframes.append(packet.pts)
        if not stamps:
            raise TleapError(f"{self._path}: the video has no frames; it is damaged or cut short.")
        known = sorted({stamp for stamp in stamps if stamp is not None})
        # AVI stamps packets in storage order, which B-frames make differ from the order shown.
        scrambled = self._container.format.name == "avi" and stream.codec_context.has_b_frames
        if len(known) == len(stamps) and not scrambled and stream.time_base:
            self._stamps = known
            self._times = (np.array(known) - known[0]) * float(stream.time_base)
        else:
            self._stamps = []
            self._times = np.arange(len(stamps)) / float(stream.guessed_rate or _DEFAULT_FPS)
        self._numbers = {stamp: number for number, stamp in enumerate(self._stamps)}
        self._keyframes = sorted(self._numbers[stamp] for stamp in keyframes if stamp in self._numbers)
        if cut or self._ends_early(packets):
            raise TleapError(f"{self._path}: the video is cut short after {len(self)} frames. Copy it again.")

    def _ends_early(self, packets: int) -> bool:
        """Whether the header promises clearly more than the file holds."""
        if "mp4" in self._container.format.name:
            return packets < len(self._stream.index_entries)
        promised = self._stream.frames / float(self._stream.average_rate or _DEFAULT_FPS)
        if not promised and len(self._container.streams) == 1:
            promised = (self._container.duration or 0) / av.time_base
        return promised > 1.1 * self._times[-1] + 3 / self.fps

    def _decode_towards(self, frame: int) -> Iterator[tuple[int, av.VideoFrame]]:
        """Numbered frames, beginning no later than `frame`."""
        keyframe = bisect_right(self._keyframes, frame) - 1
        start = self._keyframes[keyframe] if keyframe >= 0 else 0
        if self._next is None or not start <= self._next <= frame:
            self._frames = self._seek(keyframe, frame)
        return self._frames

    def _seek(self, keyframe: int, frame: int) -> Iterator[tuple[int, av.VideoFrame]]:
        # In MPEG-TS and with open GOPs a seek can land late: try earlier keyframes, then the start.
        for earlier in range(keyframe, max(keyframe - 3, -1), -1):
            self._container.seek(self._stamps[self._keyframes[earlier]], stream=self._stream)
            frames = self._numbered()
            first = next(frames, None)
            if first and first[0] <= frame and first[1].key_frame:
                yield first
                yield from frames
                return
        self._container.close()
        self._open()
        yield from self._numbered()

    def _numbered(self) -> Iterator[tuple[int, av.VideoFrame]]:
        if not self._stamps:
            return enumerate(self._container.decode(self._stream))
        return ((self._numbers[frame.pts], frame) for frame in self._decoded() if frame.pts in self._numbers)

    def _decoded(self) -> Iterator[av.VideoFrame]:
        """On the way to a frame, those that no other depends on are not decoded."""
        for packet in self._container.demux(self._stream):
            early = packet.pts is not None and packet.pts < self._stamps[self._wanted] and not packet.is_keyframe
            self._stream.codec_context.skip_frame = "NONREF" if early else "DEFAULT"
            yield from self._stream.decode(packet)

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
        return MediaInfo("video", len(reader), width, height, reader.fps, fingerprint_video(path))


def fingerprint_video(path: Path) -> str:
    """A digest of the size, start, middle and end, which costs the same for any length."""
    size = path.stat().st_size
    digest = hashlib.sha256(str(size).encode())
    with path.open("rb") as file:
        for offset in (0, size // 2, max(0, size - _FINGERPRINT_BYTES)):
            file.seek(offset)
            digest.update(file.read(_FINGERPRINT_BYTES))
    return digest.hexdigest()
