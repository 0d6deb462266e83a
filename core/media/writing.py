"""Writing H.264 video and single pictures."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from core.pose.arrays import Image


def write_video(path: Path, frames: Iterable[Image], fps: float, pixel_aspect: float = 1) -> None:
    """An MP4 that common players show. Frames must be of one size; an odd side gains a pixel."""
    with av.open(str(path), "w", format="mp4", options={"movflags": "faststart"}) as container:
        rate = Fraction(fps).limit_denominator(1001)
        stream = container.add_stream("libx264", rate, options={"crf": "20", "preset": "veryfast", "g": "30"})
        assert isinstance(stream, av.VideoStream)
        if pixel_aspect != 1:
            stream.codec_context.sample_aspect_ratio = Fraction(pixel_aspect).limit_denominator(1000)
        for number, frame in enumerate(frames):
            height, width = frame.shape[:2]
            if height % 2 or width % 2:
                frame = np.pad(frame, ((0, height % 2), (0, width % 2), (0, 0)), "edge")
            if number == 0:
                stream.codec_context.height, stream.codec_context.width = frame.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="rgb24")))
        container.mux(stream.encode())


def encode_image(image: Image, suffix: str) -> bytes:
    """In the format of a suffix such as '.png' or '.jpg'."""
    return cv2.imencode(suffix, cv2.cvtColor(np.ascontiguousarray(image), cv2.COLOR_RGB2BGR))[1].tobytes()


def write_image(path: Path, image: Image) -> None:
    path.write_bytes(encode_image(image, path.suffix))  # cv2.imwrite cannot open accented paths on Windows
