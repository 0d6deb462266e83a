"""Label files as other tools and spreadsheets leave them: each gives its right points, or names the cause."""

import json

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.errors import TleapError
from core.formats.recognition import read_labels
from core.pose.labels import State

HEADER = "scorer,ann,ann,ann,ann\nbodyparts,nose,nose,tail,tail\ncoords,x,y,x,y\n"
CLEAN = {("a.png", "nose"): [1234.5, 20.5], ("b.png", "nose"): [11.5, 21.5], ("b.png", "tail"): [31, 41.5]}
T_LEAP = "video,frame,nose_x,nose_y,nose_likelihood\n"


@pytest.fixture
def read(tmp_path):
    def read(text, name="labels.csv"):
        (tmp_path / name).write_text(text, "utf-8")
        return read_labels(tmp_path / name, tmp_path / "scratch")

    return read


def points(kind):
    return {
        (clip.images.get(frame, frame), kind.keypoints[point]): clip.poses.xy[row, point].tolist()
        for clip in kind.clips
        for row, point in zip(*np.nonzero(clip.poses.placed), strict=True)
        for frame in [int(clip.poses.frame[row])]
    }


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "a.png,1234,20,,\nb.png,11,21,30.5,41",
        HEADER + "c.png\na.png,1234,20\nb.png,11,21,30.5,41\nTotal,1,2,3,4\n",
        HEADER + ',px,px,px,px\na.png,"1,234.0",20,NA,-\nb.png,11,21,30.5,41,checked\n',
        "Pen 4\n\n" + HEADER.replace(",", ";") + "a.png;1.234,0;20;;\nb.png;11;21;30,5;41\n",
        "Scorer,ann,,,\nBodyparts,nose,,tail,Tail\nCoords,X,Y,X,Y\na.png,1234,20,,\nb.png,11,21,30.5,41\n",
        "ann,ann,ann,ann,scorer\ntail,tail,nose,nose,bodyparts\ny,x,y,x,coords\n,,20,1234,a.png\n41,30.5,21,11,b.png",
        "scorer,a,a,b,b,b,b\nbodyparts,nose,nose,nose,nose,tail,tail\ncoords,x,y,x,y,x,y\n"
        "a.png,1234,20,,,,\nb.png,,,11,21,30.5,41\n",
        HEADER + "a.png,1234,20,,\nb.png,11,21,30.5,41\nb.png,11,21,30.5,41\n",
    ],
)
def test_a_deeplabcut_table_reads_the_same_however_it_was_saved(read, text):
    file = read(text)
    assert (points(*file.kinds), file.notes) == (CLEAN, ())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEADER.replace("tail,tail", "tailbase,tail") + "a.png,1,2,3,4", "'tailbase' has x but no y, 'tail' has y but"),
        (HEADER.replace("tail", "nose") + "a.png,1,2,3,4", "'nose' has 2 columns for x"),
        (HEADER + "a.png,1,2,3,4\nb.png,1,2", "line 5: the file is cut short"),
        (HEADER + "a.png,1,#DIV/0!,3,4", "line 4: '#DIV/0!' under 'nose y'"),
        (HEADER + "a.png,1,5,2,5,3,5,4,5", "line 4: it has more numbers than the header"),
        (HEADER + 'a.png,"1,234",2,3,4', "1,234 could mark decimals or thousands"),
        (HEADER.replace(",", ";") + "a.png;1.234;2;3;4\nb.png;1,5;2;3;4", "line 4: the '.' in 1.234"),
        (HEADER + "0,1,2,3,4\n1,1,2,3,4\nmedian,1,2,3,4", "'median' stands among frame numbers"),
        (T_LEAP + "a,1.5,1,2,1", "line 2: the frame '1.5'"),
        (T_LEAP.replace("\n", ",tail_y\n") + "a,1,1,2,1,3", "'tail_x' is missing"),
        (T_LEAP.replace("video,", "") + "1,1,2,1", "columns 'video' and 'frame'"),
    ],
)
def test_a_table_that_cannot_be_trusted_names_the_cause(read, text, cause):
    with pytest.raises(TleapError, match=cause):
        read(text)


@given(x=st.integers(0, 9_999_999), marks=st.sampled_from([",.", ".,", " ,", "'."]))
def test_a_number_keeps_its_value_with_any_thousands_and_decimal_marks(tmp_path_factory, x, marks):
    path, text = tmp_path_factory.getbasetemp() / "n.csv", f"{x / 4:,.2f}".translate(str.maketrans(",.", marks))
    path.write_text(T_LEAP.replace(",", ";") + f"a;0;{text};2;1")
    assert points(*read_labels(path, path.parent / "scratch").kinds) == {(0, "nose"): [x / 4, 2]}


def test_of_a_repeated_row_the_first_is_taken_and_later_ones_fill_its_gaps(read):
    file = read(HEADER + "a.png,1234,20,7,\nb.png,11,21,,\nb.png,99,99,30.5,41\n")
    assert points(*file.kinds) == CLEAN
    assert "only one of x and y (tail)" in file.notes[0] and "'b.png'" in file.notes[1] and "first" in file.notes[1]


def test_deeplabcuts_individuals_keep_their_names(read):
    header = "scorer,a,a,a,a\nindividuals,male,male,female,female\nbodyparts,p,p,p,p\ncoords,x,y,x,y\n"
    poses = read(header + "0,1,2,3,4\n").kinds[0].clips[0].poses
    assert dict(zip(map(poses.name, poses.track), poses.xy[:, 0, 0], strict=True)) == {"male": 1.5, "female": 3.5}


def test_one_video_under_two_spellings_is_one_video(read):
    (kind,) = read(T_LEAP + "Zoé,0,1,2,1\nzoe\u0301,1,3,4,1\n").kinds
    assert [(clip.recording, len(clip.poses)) for clip in kind.clips] == [("Zoé", 2)]


def test_lightning_poses_visibility_is_the_state(read):
    (kind,) = read("scorer,a,a,a\nbodyparts,p,p,p\ncoords,x,y,visible\na,1,2,2\nb,3,4,1\nc,5,6,0\nd,,,1\n").kinds
    assert kind.clips[0].poses.state.tolist() == [[State.VISIBLE], [State.OCCLUDED]] and not kind.model


@pytest.mark.parametrize(
    ("stem", "scorer", "video"),
    [
        ("cowA_superanimal_quadruped_hrnet_w32_", "superanimal_quadruped_hrnet_w32_", "cowA"),
        ("cowA_superanimal_quadruped_snapshot-004_after_adapt", "another", "cowA"),
        ("cow_DLC_resnet50_filtered", "DLC_resnet50", "cow_"),
        ("cowA", "heatmap_tracker", "cowA"),
    ],
)
def test_predictions_are_for_the_video_that_their_name_begins_with(read, stem, scorer, video):
    (kind,) = read(f"scorer{f',{scorer}' * 3}\nbodyparts,p,p,p\ncoords,x,y,likelihood\n0,1,2,1\n", f"{stem}.csv").kinds
    assert kind.clips[0].source == video and kind.model


def test_every_table_of_an_h5_file_is_read_and_an_empty_one_does_no_harm(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        for name, rows in (("first", [b"a.png"]), ("none", []), ("second", [b"b.png"])):
            group = file.create_group(name)
            group.attrs.update(pandas_type="frame", nblocks=1, block0_items_nlevels=3)
            group["axis1"], group["block0_values"] = np.array(rows, "S9"), [[len(name), 2.0]]
            if not rows:
                group["block0_values"].attrs["shape"] = "pickled"
            for level, (names, codes) in enumerate([([b"ann"], [0, 0]), ([b"p"], [0, 0]), ([b"x", b"y"], [0, 1])]):
                group[f"block0_items_level{level}"], group[f"block0_items_label{level}"] = np.array(names), codes
    found = points(*read_labels(tmp_path / "a.h5", tmp_path / "scratch").kinds)
    assert found == {("a.png", "p"): [5.5, 2.5], ("b.png", "p"): [6.5, 2.5]}


def test_a_sleap_csv_has_predictions_where_it_has_scores_and_labels_elsewhere(read):
    text = "track,frame_idx,instance.score,p.x,p.y,p.score\nf,0,0.9,1,2,0.75\nm,0,0.8,3,4,0.5\nf,2,,5,6,\n"
    predicted, labelled = read(text, "labels.v001.003_pen.2.analysis.csv").kinds
    (clip,) = predicted.clips
    assert (predicted.model, clip.source, sorted(clip.poses.names.values())) == ("SLEAP", "pen.2", ["f", "m"])
    assert sorted(clip.poses.confidence[:, 0]) == [0.5, 0.75]
    assert (labelled.model, points(labelled)) == ("", {(2, "p"): [5.5, 6.5]})


@pytest.mark.parametrize("ending", ["", " 0.5", " 0.5 7"])
def test_yolo_confidences_are_predictions_and_not_visibility(read, tmp_path, ending):
    (tmp_path / "labels").mkdir()
    for name, line in (("a", f"0.25 0.5 0.75 0 0 0.03{ending}"), ("b", "0.5 0.5 1 0 0 0"), ("c", "1 1 2 0.5 0.5 1")):
        (tmp_path / "labels" / f"{name}.txt").write_text(f"0 .5 .5 1 1 {line}")
    labelled, predicted = read("kpt_shape: [2, 3]\nnames: [pig]", "data.yaml").kinds
    assert points(predicted) == {("a", "pig[0]"): [0.25, 0.5], ("b", "pig[0]"): [0.5, 0.5]}
    assert predicted.clips[0].poses.confidence[:, 0].tolist() == [0.75, 1] and predicted.model
    assert labelled.clips[0].poses.state.tolist() == [[State.VISIBLE, State.OCCLUDED]] and not labelled.model


def coco(*annotations):
    images = [{"id": 0, "file_name": "a.jpg", "width": None, "height": None}]
    categories = [{"id": 1, "name": "pig", "keypoints": ["nose", "tail"], "skeleton": None}]
    annotations = [{"image_id": "0", "category_id": 1} | own for own in annotations]
    return json.dumps({"images": images, "categories": categories, "annotations": annotations})


def test_coco_takes_null_nan_and_ids_as_text(read):
    file = read(coco({"keypoints": [10, "20", 2, float("nan"), None, 0]}, {"keypoints": None}), "a.json")
    assert (points(*file.kinds), file.notes) == ({("a.jpg", "nose"): [10, 20]}, ())


def test_coco_confidences_make_predictions(read):
    (kind,) = read(coco({"keypoints": [1, 2, 0.25, 3, 4, 1]}), "net.json").kinds
    poses = kind.clips[0].poses
    assert (kind.model, poses.confidence.tolist(), poses.state.tolist()) == ("net", [[0.25, 1]], [[State.VISIBLE] * 2])


def test_coco_names_a_category_that_it_does_not_list(read):
    sound, stray = {"keypoints": [1, 2, 2] * 2}, {"keypoints": [1, 2, 2] * 2, "category_id": 4}
    file = read(coco(sound, stray), "a.json")
    assert file.kinds[0].points == 2 and "1 annotation has category 4, which the file does not list" in file.notes[0]
    with pytest.raises(TleapError, match="category 4, which the file does not list"):
        read(coco(stray), "b.json")
