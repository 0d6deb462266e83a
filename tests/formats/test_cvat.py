import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.errors import TleapError
from core.formats.cvat_writer import new_task, write_cvat
from core.formats.recognition import read_labels
from core.media.source import MediaInfo
from core.pose.labels import FrameLabels, Origin, State
from core.pose.naming import guess_skeleton
from tests.helpers import MOUSE, image_xml, points_xml, pose, write_xml


@pytest.fixture
def read(tmp_path):
    return lambda body: read_labels(write_xml(tmp_path / "labels.xml", body), tmp_path / "scratch")


def test_skeleton_children_are_matched_by_name_not_order(read):
    backwards = f'<skeleton label="mouse">{points_xml(dict(reversed(MOUSE.items())))}</skeleton>'
    (kind,) = read(image_xml(0) + image_xml(5, backwards)).kinds
    assert kind.keypoints == tuple(MOUSE)
    assert np.array_equal(kind.clips[0].poses.frames[5].poses[0].xy, pose().xy)


def test_flags_are_read_from_each_point_and_closing_copies_are_not_animals(read):
    (kind,) = read(
        '<track id="0" label="m"><skeleton frame="3" keyframe="0">'
        '<points label="a" points="1,2" keyframe="1" occluded="1" outside="0"/>'
        '<points label="b" points="3,4" keyframe="0" occluded="0" outside="0"/>'
        '<points label="c" points="5,6" keyframe="1" occluded="1" outside="1"/></skeleton>'
        '<skeleton frame="4"><points label="a" points="1,2" outside="1"/></skeleton></track>'
    ).kinds
    assert list(kind.clips[0].poses.frames) == [3]
    (found,) = kind.clips[0].poses.frames[3].poses
    assert found.state.tolist() == [State.OCCLUDED, State.VISIBLE, State.ABSENT]
    assert found.origin.tolist() == [Origin.IMPORTED, Origin.INTERPOLATED, Origin.IMPORTED]
    assert np.isnan(found.xy[2]).all()


def test_one_track_per_keypoint_makes_one_animal(read):
    tracks = (f'<track label="{name}"><points frame="2" points="{x},{y}"/></track>' for name, (x, y) in MOUSE.items())
    (found,) = read("".join(tracks)).kinds[0].clips[0].poses.frames[2].poses
    assert np.array_equal(found.xy, pose().xy)


def test_groups_tell_animals_apart(read):
    file = read(image_xml(0, points_xml(extra='group_id="1"') + points_xml(extra='group_id="2"')))
    assert len(file.kinds[0].clips[0].poses) == 2 and not file.notes


def test_slips_are_listed_with_their_frames_and_the_rest_imports(read):
    twice = points_xml() + '<points label="nose" points="30,30"/><box label="cage"/>'
    double_click = points_xml().replace("5,15", "5,15;6,16", 1)
    file = read(image_xml(0, points_xml()) + image_xml(7, twice) + image_xml(8, double_click))
    assert file.kinds[0].points == 10
    assert all(text in " ".join(file.notes) for text in ("'nose'", "frame 7", "'left_ear'", "frame 8", "1 box"))


def test_a_project_exports_offsets_are_undone(read):
    task = "<task><id>{}</id><size>11</size><start_frame>305</start_frame><frame_filter>step=10</frame_filter></task>"
    meta = f"<meta><project><tasks>{task.format(1)}{task.format(2)}</tasks></project></meta>"
    (kind,) = read(meta + image_xml(305, extra='task_id="1"') + image_xml(730, extra='task_id="2"')).kinds
    assert [list(clip.poses.frames) for clip in kind.clips] == [[305], [315]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("<annotations><image", "broken"),
        ("", "broken"),
        ("<html/>", "not a CVAT export"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><annotations/>', "entities"),
        (f"<annotations>{image_xml(0, points_xml({'a': ('1,5', '2,5')}))}</annotations>", "not x,y"),
        (f"<annotations>{image_xml(0, points_xml({'a': ('nan', 2)}))}</annotations>", "not x,y"),
        (f"<annotations>{image_xml(0, '<points/>')}</annotations>", "label"),
        ("<annotations>" + "<a>" * 100, "deep"),
    ],
)
def test_bad_files_are_named_with_the_cause(tmp_path, text, cause):
    (tmp_path / "x.xml").write_text(text)
    with pytest.raises(TleapError, match=rf"x\.xml: .*{cause}"):
        read_labels(tmp_path / "x.xml", tmp_path / "scratch")


COORDINATE = st.integers(-4000, 40000).map(lambda quarter: quarter / 4)
POSE = st.lists(st.tuples(COORDINATE, COORDINATE), min_size=2, max_size=2).map(pose)


@given(frames=st.dictionaries(st.integers(0, 9), st.lists(POSE, min_size=1, max_size=3).map(tuple), min_size=1))
def test_what_is_written_reads_back(tmp_path_factory, frames):
    path, names = tmp_path_factory.mktemp("cvat") / "a.xml", ('<b> & "é"', "tail")
    task = new_task(guess_skeleton("m", names, [names]), "a.mp4", MediaInfo("video", 10, 64, 48))
    write_cvat(path, *task, {frame: FrameLabels(poses) for frame, poses in frames.items()}, range(10))
    (kind,) = read_labels(path, path.parent / "scratch").kinds
    assert (kind.keypoints, kind.edges, kind.clips[0].size) == (names, (names,), (64, 48))
    found = {
        frame: sorted(own.xy.tolist() for own in labels.poses) for frame, labels in kind.clips[0].poses.frames.items()
    }
    assert found == {frame: sorted(own.xy.tolist() for own in poses) for frame, poses in frames.items()}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_format_is_told_from_the_content_in_any_encoding(tmp_path, encoding):
    text = f"<annotations>\r\n{image_xml(3, points_xml({'é': (1.5, 2)}))}\r\n</annotations>"
    (tmp_path / "export.dat").write_bytes(text.encode(encoding))
    (kind,) = read_labels(tmp_path / "export.dat", tmp_path / "scratch").kinds
    assert kind.keypoints == ("é",) and kind.clips[0].poses.xy.tolist() == [[[1.5, 2]]]


def test_the_nested_layout_reads_like_the_current_one(read):
    (kind,) = read(
        '<track id="0" label="m"><skeleton frame="10" keyframe="1"/><skeleton frame="13" keyframe="0"/>'
        '<track id="0" label="a"><points frame="10" points="1,2" keyframe="1"/>'
        '<points frame="13" points="3,4" keyframe="0"/></track>'
        '<track id="1" label="b"><points frame="10" points="5,6" keyframe="1"/></track></track>'
    ).kinds
    poses = kind.clips[0].poses
    assert poses.frame.tolist() == [10, 13] and poses.xy[1, 0].tolist() == [3, 4]
    assert (poses.origin[1, 0], poses.state[1, 1]) == (Origin.INTERPOLATED, State.ABSENT)


def test_a_subset_decides_where_a_task_id_contradicts_it(read):
    task = "<task><id>{}</id><size>1</size><subset>{}</subset></task>"
    meta = f"<meta><project><tasks>{task.format(1, 'Test')}{task.format(2, 'Train')}</tasks></project></meta>"
    images = (image_xml(0, name="a.png", extra=f'task_id="1" subset="{subset}"') for subset in ("Test", "Train"))
    assert [clip.subset for clip in read(meta + "".join(images)).kinds[0].clips] == ["Test", "Train"]
