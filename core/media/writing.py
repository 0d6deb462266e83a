"""Writing H.264 video."""

from collections.abc import Iterable
from pathlib import Path

import av

from core.pose.arrays import Image


def write_video(path: Path, frames: Iterable[Image], fps: int) -> None:
    """Frames must be of one size, with even width and height."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", fps, options={"crf": "20", "preset": "veryfast", "g": "30"})
        assert isinstance(stream, av.VideoStream)
        for number, frame in enumerate(frames):
            if number == 0:
                stream.height, stream.width = frame.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="rgb24")))
        container.mux(stream.encode())
