import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.errors import TleapError
from core.formats.annotations import Annotations, Clip
from core.formats.cvat import read_cvat
from core.formats.cvat_writer import write_cvat
from core.pose.labels import Origin, State
from tests.helpers import MOUSE, image_xml, points_xml, pose, write_xml


@pytest.fixture
def read(tmp_path):
    return lambda body: read_cvat(write_xml(tmp_path / "labels.xml", body), "labels.xml")


def test_skeleton_children_are_matched_by_name_not_order(read):
    backwards = f'<skeleton label="mouse">{points_xml(dict(reversed(MOUSE.items())))}</skeleton>'
    (kind,) = read(image_xml(0) + image_xml(5, backwards)).kinds
    assert kind.keypoints == tuple(MOUSE)
    assert np.array_equal(kind.clips[0].frames[5][0].xy, pose().xy)


def test_flags_are_read_from_each_point_and_closing_copies_are_not_animals(read):
    (kind,) = read(
        '<track id="0" label="m"><skeleton frame="3" keyframe="0">'
        '<points label="a" points="1,2" keyframe="1" occluded="1" outside="0"/>'
        '<points label="b" points="3,4" keyframe="0" occluded="0" outside="0"/>'
        '<points label="c" points="5,6" keyframe="1" occluded="1" outside="1"/></skeleton>'
        '<skeleton frame="4"><points label="a" points="1,2" outside="1"/></skeleton></track>'
    ).kinds
    assert list(kind.clips[0].frames) == [3]
    (found,) = kind.clips[0].frames[3]
    assert found.state.tolist() == [State.OCCLUDED, State.VISIBLE, State.ABSENT]
    assert found.origin.tolist() == [Origin.IMPORTED, Origin.INTERPOLATED, Origin.IMPORTED]
    assert np.isnan(found.xy[2]).all()


def test_one_track_per_keypoint_makes_one_animal(read):
    tracks = (f'<track label="{name}"><points frame="2" points="{x},{y}"/></track>' for name, (x, y) in MOUSE.items())
    (found,) = read("".join(tracks)).kinds[0].clips[0].frames[2]
    assert np.array_equal(found.xy, pose().xy)


def test_groups_tell_animals_apart(read):
    file = read(image_xml(0, points_xml(extra='group_id="1"') + points_xml(extra='group_id="2"')))
    assert len(file.kinds[0].clips[0].frames[0]) == 2 and not file.notes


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
    assert [list(clip.frames) for clip in kind.clips] == [[305], [315]]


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
    with pytest.raises(TleapError, match=rf"^x\.xml: .*{cause}"):
        read_cvat(tmp_path / "x.xml", "x.xml")


COORDINATE = st.integers(-4000, 40000).map(lambda quarter: quarter / 4)
POSE = st.lists(st.tuples(COORDINATE, COORDINATE), min_size=2, max_size=2).map(pose)


@given(frames=st.dictionaries(st.integers(0, 9), st.lists(POSE, min_size=1, max_size=3).map(tuple), min_size=1))
def test_what_is_written_reads_back(tmp_path_factory, frames):
    path, names = tmp_path_factory.mktemp("cvat") / "a.xml", ('<b> & "é"', "tail")
    clip = Clip("a", frames, source="a.mp4", size=(64, 48))
    write_cvat(path, Annotations("m", names, (names,), (clip,)), clip, 10)
    (kind,) = read_cvat(path, "a.xml").kinds
    assert (kind.keypoints, kind.edges, kind.clips[0].size) == (names, (names,), (64, 48))

    def listed(frames):
        return {frame: [found.xy.tolist() for found in poses] for frame, poses in frames.items()}

    assert listed(kind.clips[0].frames) == listed(frames)


@pytest.mark.parametrize(
    ("name", "points"),
    [
        ("desk-images-skeleton-task", 18),
        ("estop-images-multipoint-job", 95),
        ("docs-video-skeleton", 9),
        ("dm-video-nested-skeleton-step3", 13),
    ],
)
def test_real_exports_give_their_expected_counts(data, name, points):
    file = read_cvat(data / "cvat-exports" / name / "annotations.xml", name)
    assert sum(kind.points for kind in file.kinds) == points
