"""Media as cameras and laboratories write them."""

import re
from dataclasses import replace
from fractions import Fraction

import cv2
import numpy as np
import pytest
from PIL import Image

from core.errors import TleapError
from core.media.images import probe_folder
from core.media.opening import Media
from core.media.source import MediaInfo
from core.media.stacks import is_stack, probe_stack
from core.media.video import probe_video
from core.media.writing import write_video
from tests.helpers import number_in, numbered_frame, write_images, write_numbered
from tests.media.interlaced import frame_number, write_interlaced
from tests.media.test_reading import write


def read(path, info, frames):
    with Media(path, info).open() as reader:
        return [reader.read(frame) for frame in frames]


@pytest.mark.parametrize("suffix", ["ts", "mp4", "mkv", "h264"])
@pytest.mark.parametrize(("whole", "high"), [((), False), ((0, 3, 4, 11), True)], ids=["fields", "mixed"])
def test_two_fields_are_one_frame(tmp_path, suffix, whole, high):
    path = write_interlaced(tmp_path / f"a.{suffix}", 30, whole, high)
    info, order = probe_video(path), [*np.random.default_rng(0).integers(0, 30, 40).tolist(), *range(30)]
    assert (info.frames, info.fps, info.warning, info.steady) == (30, pytest.approx(25), "", True)
    assert [frame_number(image) for image in read(path, info, order)] == order


def test_a_record_that_counted_fields_still_shows_the_pictures_that_were_labelled(tmp_path):
    path = write_interlaced(tmp_path / "a.ts", 30)
    stored = replace(probe_video(path), frames=41, fps=50, field_pairs=False)
    assert [frame_number(image) for image in read(path, stored, [2, 24, 40])] == [1, 12, 20]


def test_a_rate_is_a_guess_only_where_the_file_has_none(tmp_path):
    stated = write_numbered(tmp_path / "a.h264")
    bare = write(tmp_path / "a.mjpeg", [numbered_frame(1)] * 5, codec="mjpeg", pixels="yuvj420p", options={})
    assert [probe_video(path).fps_guessed for path in (stated, bare)] == [False, True]
    assert not probe_video(bare).warning  # which would mark it as damaged


@pytest.mark.parametrize(("degrees", "aspect"), [(0, 4 / 3), (90, 3 / 4)])
def test_the_pixel_aspect_is_that_of_the_upright_frame(tmp_path, degrees, aspect):
    def prepare(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(4, 3)
        stream.set_display_rotation(degrees)

    assert probe_video(write(tmp_path / "a.mp4", [numbered_frame(1)] * 3, prepare=prepare)).pixel_aspect == aspect
    write_video(tmp_path / "b.mp4", [numbered_frame(1)] * 3, 25, aspect)
    assert probe_video(tmp_path / "b.mp4").pixel_aspect == aspect


@pytest.mark.parametrize("compression", [1, 5, 8], ids=["plain", "LZW", "deflate"])
@pytest.mark.parametrize("white", [255, 4095])
@pytest.mark.parametrize("grey", [False, True])
def test_each_page_of_a_tiff_is_a_frame(tmp_path, compression, white, grey):
    pages = [(numbered_frame(n) // 255).astype(np.min_scalar_type(white)) * white for n in range(1, 8)]
    pages = [page[..., 0] if grey else page for page in pages]
    cv2.imwritemulti(str(path := tmp_path / "a.tif"), pages, [cv2.IMWRITE_TIFF_COMPRESSION, compression])
    info = probe_stack(path)
    assert is_stack(path) and (info.frames, info.width, info.height, info.fps_guessed) == (7, 64, 48, True)
    assert [number_in(image) for image in read(path, info, [6, 0, 3, 2])] == [7, 1, 4, 3]


def test_a_thumbnail_makes_no_stack(tmp_path):
    Image.new("L", (64, 48)).save(tmp_path / "a.tif", save_all=True, append_images=[Image.new("L", (8, 6))])
    assert not is_stack(tmp_path / "a.tif")


def test_pages_that_cannot_be_reached_are_reported(tmp_path):
    Image.new("L", (64, 48)).save(tmp_path / "a.tif", description="ImageJ=1.54f\nimages=9000\n")
    assert "1 page of 9,000" in probe_stack(tmp_path / "a.tif").warning


@pytest.mark.parametrize(("background", "speck"), [(2000, 4200), (2000, 65535), (500, 900), (8000, 16000)])
def test_a_folder_of_deep_images_has_one_scale(tmp_path, background, speck):
    names = [f"{n}.png" for n in range(3)]
    for name in names:
        image = np.full((120, 160), background, np.uint16)
        image[4, 4] = speck if name == "1.png" else background
        cv2.imwrite(str(tmp_path / name), image)
    info = probe_folder(tmp_path, names)
    for record in (info, replace(info, white_level=0)):  # as stored by release 0.3.0
        (grey,) = {int(image[60, 80, 0]) for image in read(tmp_path, record, [1, 0, 2])}
        assert 120 < grey < 255


def test_a_replaced_image_is_not_shown_under_the_old_labels(tmp_path):
    info = probe_folder(write_images(tmp_path, names := ["a.png", "b.png", "c.png"]), names)
    write_images(tmp_path, ["b.png"], first=9)
    assert [number_in(image) for image in read(tmp_path, info, [0, 2])] == [0, 2]
    with pytest.raises(TleapError, match=r"b\.png: this is no longer the image"):
        read(tmp_path, info, [1])


def test_the_text_from_which_waiting_videos_get_their_ids_stays_as_released():
    names = ["kind", "frames", "width", "height", "fps", "fingerprint", "images", "consecutive", "breaks", "steady"]
    assert re.findall(r"(\w+)=", repr(MediaInfo("video", 1, 2, 3))) == [*names, "warning"]
