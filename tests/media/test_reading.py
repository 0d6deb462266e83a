import av
import numpy as np
import pytest

from core.errors import TleapError
from core.media.images import FolderReader
from core.media.opening import Media
from core.media.video import VideoReader, probe_video
from tests.helpers import number_in, numbered_frame, write_images, write_numbered

B_FRAMES = {"x264-params": "keyint=12:bframes=3:b-adapt=0:scenecut=0"}
OPEN_GOP = {"x264-params": "keyint=12:bframes=3:b-adapt=0:scenecut=0:open-gop=1"}


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.mp4", "libx264", B_FRAMES),
        ("open gop é.mp4", "libx264", OPEN_GOP),
        ("a.mkv", "libx264", OPEN_GOP),
        ("a.ts", "libx264", B_FRAMES),
        ("a.avi", "libx264", B_FRAMES),
        ("a.avi", "mpeg4", {"g": "12"}),
        ("a.h264", "libx264", B_FRAMES),
    ],
)
def test_any_order_of_seeks_gives_the_frame_asked_for(tmp_path, name, codec, options):
    path = write_numbered(tmp_path / name, 70, codec, options)
    order = [*np.random.default_rng(0).integers(0, 70, 60).tolist(), 69, 69, 68, 0, *range(70)]
    with VideoReader(path) as reader:
        assert len(reader) == 70
        assert [number_in(reader.read(frame)) for frame in order] == order


def test_time_comes_from_timestamps_and_frames_are_upright(tmp_path):
    stamps = [0, 1, 2, 10, 30]
    with av.open(str(tmp_path / "phone.mp4"), "w") as container:
        stream = container.add_stream("libx264", 25)
        stream.width, stream.height = 64, 48
        stream.set_display_rotation(90)
        for stamp in stamps:
            frame = av.VideoFrame.from_ndarray(numbered_frame(1), format="rgb24")
            frame.pts = stamp
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    with VideoReader(tmp_path / "phone.mp4") as reader:
        assert [reader.time(frame) for frame in range(5)] == pytest.approx([stamp / 25 for stamp in stamps])
        assert np.array_equal(reader.read(0) > 127, np.rot90(numbered_frame(1)) > 127)


@pytest.mark.parametrize(
    ("name", "options"), [("a.mp4", {}), ("a.mp4", {"movflags": "faststart"}), ("a.mkv", {}), ("a.avi", {})]
)
def test_a_truncated_video_is_refused_by_name(tmp_path, name, options):
    path = write_numbered(tmp_path / name, 200, options={"g": "1"}, container_options=options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(TleapError, match=rf"{name}.*cut short"):
        probe_video(path)


def test_a_replaced_video_is_not_shown_under_the_old_labels(tmp_path):
    media = Media(tmp_path / "a.mp4", probe_video(write_numbered(tmp_path / "a.mp4")))
    write_numbered(media.path, first=50)
    with pytest.raises(TleapError, match="no longer the video"):
        media.open()


def test_images_are_read_by_content_and_a_bad_one_is_named(tmp_path):
    write_images(tmp_path, ["really a png.jpg"], first=7)
    (tmp_path / "empty.png").touch()
    reader = FolderReader(tmp_path, ["really a png.jpg", "empty.png"])
    assert number_in(reader.read(0)) == 7
    with pytest.raises(TleapError, match=r"empty\.png"):
        reader.read(1)
