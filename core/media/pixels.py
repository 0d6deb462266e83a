"""From a decoded frame to an upright picture."""

from functools import cache

import av
import numpy as np
from av.video.reformatter import ColorRange, VideoReformatter

from core.media.planes import Picture, Planes
from core.pose.arrays import Floats, Image

_PLANAR = {"yuv420p", "yuvj420p", "yuv422p", "yuvj422p", "yuv444p", "yuvj444p"}
_BT601, _BT709 = (0.299, 0.114), (0.2126, 0.0722)
_RED_AND_BLUE = {1: _BT709, 2: _BT601, 5: _BT601, 6: _BT601}
"""The weights of red and blue in luma, by FFmpeg's AVColorSpace. Number 2 is "unspecified"."""


class Converter:
    """Converts the frames of one video. The rotation tag of `first` is applied to them all."""

    def __init__(self, first: av.VideoFrame) -> None:
        self._reformatter = VideoReformatter()
        tag = first.side_data.get("DISPLAYMATRIX")
        # The tag shows the pixel (x, y) at (ax + cy, bx + dy), which may mirror as well as turn.
        a, b, _, c, d = np.frombuffer(bytes(tag), np.int32)[:5].tolist() if tag is not None else (1, 0, 0, 0, 1)
        self.transposed = abs(b) > abs(a)
        self._steps = tuple(-1 if way < 0 else 1 for way in ((b, c) if self.transposed else (d, a)))

    def rgb(self, frame: av.VideoFrame) -> Image:
        return np.ascontiguousarray(self._upright(self._reformatter.reformat(frame, format="rgb24").to_ndarray()))

    def picture(self, frame: av.VideoFrame) -> Picture:
        """For the usual YUV formats, the frame's own planes without a copy. For others, RGB."""
        name = frame.format.name
        if name not in _PLANAR or frame.colorspace not in _RED_AND_BLUE or frame.width % 2 or frame.height % 2:
            return self.rgb(frame)
        planes = (np.frombuffer(plane, np.uint8).reshape(plane.height, -1)[:, : plane.width] for plane in frame.planes)
        full = "j" in name or frame.color_range == ColorRange.JPEG
        return Planes(tuple(map(self._upright, planes)), _to_rgb(*_RED_AND_BLUE[frame.colorspace], full))

    def _upright(self, pixels: Image) -> Image:
        return (pixels.swapaxes(0, 1) if self.transposed else pixels)[:: self._steps[0], :: self._steps[1]]


@cache
def _to_rgb(red: float, blue: float, full_range: bool) -> Floats:
    luma = np.array([red, 1 - red - blue, blue])
    forward = np.array([luma, ((0, 0, 1) - luma) / (2 - 2 * blue), ((1, 0, 0) - luma) / (2 - 2 * red)])
    linear = np.linalg.inv(forward) * (1 if full_range else 255 / np.array([219, 224, 224]))
    return np.column_stack([linear, -linear @ (0 if full_range else 16, 128, 128)])
