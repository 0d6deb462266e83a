import struct
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from PIL import Image

from core.errors import TleapError
from core.learning.data.cropping import AffineCrop
from core.media.images import FolderReader
from core.media.opening import Media
from core.media.planes import Planes
from core.media.video import VideoReader, probe_video
from tests.helpers import number_in, numbered_frame, write_images, write_numbered

B_FRAMES = {"x264-params": "keyint=12:bframes=3:b-adapt=0:scenecut=0"}
OPEN_GOP = {"x264-params": "keyint=12:bframes=3:b-adapt=0:scenecut=0:open-gop=1"}


def write(path, images, stamps=None, codec="libx264", pixels="yuv420p", options=B_FRAMES, prepare=lambda _: None):
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, 25, options=options)
        encoder = stream.codec_context
        encoder.height, encoder.width, encoder.pix_fmt = *images[0].shape[:2], pixels
        prepare(stream)
        for stamp, image in zip(stamps or range(len(images)), images, strict=True):
            frame = av.VideoFrame.from_ndarray(image, format="rgb24")
            frame.pts, frame.time_base = stamp, Fraction(1, 25)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def decoded(container):
    """A packet that is cut short ends the pass, and the decoder may still hold whole frames from before it."""
    try:
        yield from container.decode(video=0)
    except av.InvalidDataError:
        yield from container.streams.video[0].codec_context.decode(None)


def seeks_equal_decoding(path):
    """Checks seeks against FFmpeg's own pass from the start. Returns the number painted in each frame."""
    info, expected = probe_video(path), []
    with av.open(str(path)) as container:
        for frame in decoded(container):
            expected.append(frame.to_ndarray(format="rgb24"))
            if len(expected) == info.frames and info.warning:
                break
    assert len(expected) == info.frames and expected[0].shape == (info.height, info.width, 3)
    last = info.frames - 1
    with Media(path, info).open() as reader:
        for frame in [*np.random.default_rng(0).integers(0, last, 60), last, last, last - 1, 0, *range(last + 1)]:
            assert np.array_equal(reader.read(int(frame)), expected[frame]), frame
    return [number_in(image) for image in expected]


@pytest.mark.parametrize("suffix", ["mp4", "mov", "mkv", "ts", "avi", "h264"])
@pytest.mark.parametrize("options", [B_FRAMES, OPEN_GOP], ids=["B-frames", "open GOP"])
def test_any_order_of_seeks_gives_the_frame_asked_for(tmp_path, suffix, options):
    path = write_numbered(tmp_path / "dé jà" / f"vache n°1 100%d.{suffix}", 70, options=options)
    assert seeks_equal_decoding(path) == list(range(70)) and not probe_video(path).warning


@pytest.mark.parametrize(
    ("name", "codec", "pixels", "options"),
    [
        ("a.avi", "mpeg4", "yuv420p", {"g": "12"}),
        ("a.avi", "mpeg4", "yuv420p", {"g": "12", "bf": "2"}),
        ("a.avi", "mjpeg", "yuvj420p", {}),
        ("a.avi", "rawvideo", "bgr24", {}),
        ("a.avi", "ffv1", "gray", {}),
        ("a.mkv", "ffv1", "gray16le", {}),
        ("a.ts", "mpeg2video", "yuv420p", {"g": "12", "bf": "2"}),
        ("a.mp4", "libx264", "yuv444p10le", B_FRAMES),
        ("a.mp4", "libx265", "yuv444p", {"x265-params": "keyint=12:log-level=none"}),
    ],
)
def test_other_codecs_with_grey_and_odd_sized_frames(tmp_path, name, codec, pixels, options):
    images = [np.pad(numbered_frame(number), ((0, 3), (0, 1), (0, 0))) for number in range(40)]
    assert seeks_equal_decoding(write(tmp_path / name, images, None, codec, pixels, options)) == list(range(40))


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts", "avi"])
def test_a_variable_frame_rate_changes_times_and_not_numbers(tmp_path, suffix):
    stamps = [0, *np.random.default_rng(0).choice([1, 1, 2, 7], 49).cumsum().tolist()]
    path = write(tmp_path / f"a.{suffix}", [numbered_frame(n) for n in range(50)], stamps)
    assert seeks_equal_decoding(path) == list(range(50)) and not probe_video(path).warning
    with VideoReader(path) as reader:
        if suffix != "avi":  # which does not store when a B-frame is shown
            assert [25 * reader.time(frame) for frame in range(50)] == pytest.approx(stamps)


@pytest.mark.parametrize("suffix", ["mp4", "mov"])
def test_frames_that_an_edit_list_hides_are_not_counted(tmp_path, suffix):
    path = write(tmp_path / f"a.{suffix}", [numbered_frame(n) for n in range(48)], list(range(-5, 43)))
    assert seeks_equal_decoding(path) == list(range(5, 48))


@pytest.mark.parametrize("options", [B_FRAMES, OPEN_GOP], ids=["B-frames", "open GOP"])
def test_a_recording_that_begins_between_keyframes(tmp_path, options):
    path = write_numbered(tmp_path / "a.ts", 70, options=options)
    path.write_bytes(path.read_bytes()[188 * 20 :])
    numbers = seeks_equal_decoding(path)
    assert numbers[0] > 0 and numbers == list(range(numbers[0], 70))


def test_recordings_that_were_joined_keep_their_order(tmp_path):
    images = [numbered_frame(n) for n in range(90)]
    late, early = write(tmp_path / "1.ts", images[:45], list(range(500, 545))), write(tmp_path / "2.ts", images[45:])
    (tmp_path / "a.ts").write_bytes(late.read_bytes() + early.read_bytes())
    assert seeks_equal_decoding(tmp_path / "a.ts") == list(range(90))


@pytest.mark.parametrize("claimed", [0, 20, 5000])
def test_a_header_that_lies_about_the_frame_count(tmp_path, claimed):
    path = write_numbered(tmp_path / "a.avi", 50, "mpeg4")
    data = bytearray(path.read_bytes())
    for tag, offset in ((b"avih", 24), (b"strh", 40)):
        struct.pack_into("<I", data, data.index(tag) + offset, claimed)
    path.write_bytes(data)
    assert seeks_equal_decoding(path) == list(range(50))


@pytest.mark.parametrize("suffix", ["avi", "mkv", "mp4"])
def test_tags_that_are_not_utf_8_do_no_harm(tmp_path, suffix):
    def tag(stream):
        stream.container.metadata["title"] = stream.metadata["title"] = "Kxhe"

    path = write(tmp_path / f"a.{suffix}", [numbered_frame(n) for n in range(9)], prepare=tag)
    assert b"Kxhe" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"Kxhe", "Kühe".encode("latin-1")))
    assert seeks_equal_decoding(path) == list(range(9))


@pytest.mark.parametrize("degrees", [0, 90, 180, -90])
@pytest.mark.parametrize("mirrored", [False, True])
def test_rotation_tags_are_applied(tmp_path, degrees, mirrored):
    image = numbered_frame(1)
    image[24:] = 0
    path = write(tmp_path / "a.mp4", [image] * 2, prepare=lambda stream: stream.set_display_rotation(degrees, mirrored))
    upright = np.rot90(image, degrees // 90)[:, :: -1 if mirrored else 1]
    with VideoReader(path) as reader:
        assert np.array_equal(reader.read(0) > 127, upright > 127)
        assert np.array_equal(AffineCrop.whole(upright.shape, 64).cut(reader.picture(1)) > 127, upright > 127)


@pytest.mark.parametrize("pixels", ["yuv420p", "yuvj420p", "yuv444p"])
@pytest.mark.parametrize("colour_space", [1, 2, 6])
def test_cutting_before_colour_conversion_gives_the_same_picture(tmp_path, pixels, colour_space):
    image = cv2.resize(np.random.default_rng(0).integers(40, 215, (4, 5, 3), np.uint8), (322, 240))
    path = write(
        tmp_path / "a.mp4",
        [image],
        pixels=pixels,
        prepare=lambda s: setattr(s.codec_context, "colorspace", colour_space),
    )
    with VideoReader(path) as reader:
        planes, rgb = reader.picture(0), reader.read(0)
    assert isinstance(planes, Planes)
    for scale in (0.2, 0.7, 1.5):
        window = AffineCrop.around(np.array([290.0, 100]), scale, (48, 32), angle=0.5)
        assert np.abs(window.cut(planes).astype(int) - window.cut(rgb)).mean() < 1.5


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "avi", "ts"])
@pytest.mark.parametrize("share", [0.6, 0.67, 0.71, 0.8])
def test_a_truncated_video_keeps_its_whole_frames(tmp_path, suffix, share):
    muxing = {"movflags": "faststart"} if suffix == "mp4" else {}
    path = write_numbered(tmp_path / f"a.{suffix}", 200, options=B_FRAMES, container_options=muxing)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    numbers = seeks_equal_decoding(path)
    if suffix == "ts":  # nothing tells it from a recording that dropped frames at its end
        del numbers[-2:]
    else:
        assert f"{len(numbers)} whole frames" in probe_video(path).warning
    assert 20 < len(numbers) < 200 and numbers == list(range(len(numbers)))


@pytest.mark.parametrize("kept", [0, 0.01, 0.5])
def test_a_video_without_its_index_is_refused_by_name(tmp_path, kept):
    path = write_numbered(tmp_path / "a.mp4", 200)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    with pytest.raises(TleapError, match=r"a\.mp4.*cut short"):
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


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP"])
def test_an_exif_rotation_is_applied(tmp_path, kind):
    image, exif = numbered_frame(1), Image.Exif()
    exif[0x0112] = 6  # show it turned clockwise
    Image.fromarray(image).save(tmp_path / "é a.png", kind, exif=exif)
    assert np.array_equal(FolderReader(tmp_path, ["é a.png"]).read(0) > 127, np.rot90(image, -1) > 127)


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("white", [4095, 65535])
@pytest.mark.parametrize("grey", [False, True])
def test_sixteen_bit_images_keep_their_tones(tmp_path, suffix, white, grey):
    rgb = np.random.default_rng(0).integers(0, 256, (8, 8, 1 if grey else 3))
    cv2.imwrite(str(tmp_path / f"a{suffix}"), (rgb[..., ::-1] * white / 255).round().astype(np.uint16))
    assert np.array_equal(FolderReader(tmp_path, [f"a{suffix}"]).read(0), np.broadcast_to(rgb, (8, 8, 3)))


@pytest.mark.parametrize("threads", [1, 4])
def test_a_video_from_an_old_x264_is_whole_when_the_first_read_seeks(data, threads):
    path = data / "peer-files" / "deeplabcut" / "openfield" / "videos" / "m3v1mp4.mp4"
    with VideoReader(path) as reader:
        in_order = [reader.picture(frame) for frame in range(190)][-1]
    with VideoReader(path) as reader:
        reader._stream.codec_context.thread_count = threads
        assert reader.picture(400).planes[1].mean() > 120  # it is grey, and a garbled frame is green
        assert np.array_equal(reader.picture(189).planes, in_order.planes)
