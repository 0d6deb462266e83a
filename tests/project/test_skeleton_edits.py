"""Removing and reordering keypoints: whatever is stored stays with its keypoint."""

import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

import tleap
from core.analysis.path import tail_base
from core.cli.main import app
from core.errors import TleapError
from core.evaluation.bar_sets import BarPlacer, BarSet
from core.jobs import local
from core.pose.labels import FrameLabels, Origin
from core.pose.models import TrainSettings
from core.pose.naming import guess_skeleton, mirror_order
from core.pose.predictions import Predictions
from core.pose.presets import load_skeleton
from core.pose.skeleton_edits import edited_skeleton, side_effects
from core.pose.table import PoseTable
from core.pose.track_edits import Anchor, Pin, TrackEdits
from core.project.project import Project
from core.review.queue import ReviewItem, load_queue, new_queue
from core.synthetic.clips import Walk
from tests.helpers import (
    MOUSE,
    SMALL,
    add_model,
    image_xml,
    imported,
    pose,
    video_record,
    write_dlc_predictions,
    write_numbered,
    write_xml,
)

XY = np.array(list(MOUSE.values()), np.float32)
VIDEO = video_record("a", frames=20)
NAMES = st.sampled_from([*MOUSE, "paw", "whisker"])
EDITS = st.lists(st.tuples(st.sampled_from(["remove", "add", "order"]), NAMES), min_size=1, max_size=6)


def by_name(project, xy):
    """Only the points with a position."""
    points = zip(project.skeleton().names, xy.tolist(), strict=False)
    return {name: tuple(own) for name, own in points if np.isfinite(own).all()}


@settings(max_examples=25)
@given(edits=EDITS)
def test_every_point_keeps_its_name_through_random_edits_and_their_undoing(tmp_path_factory, edits):
    with Project.create(tmp_path_factory.mktemp("p"), load_skeleton("mouse")) as project:
        project.put_videos("Import", [VIDEO])
        nose_only = pose(np.where(np.arange(4)[:, None] == 0, XY, np.nan), Origin.PLACED)
        project.put_labels("Label", VIDEO.id, {0: FrameLabels((pose(),)), 1: FrameLabels((nose_only,))})
        project.put_track_edits("Swap", VIDEO.id, TrackEdits((Pin(Anchor.of(0, XY[None], 0), 2),)))
        new_queue(project, [ReviewItem(VIDEO.id, 0, "", 3)])
        model, first = add_model(project), project.skeleton()
        project.predictions.write_video("imported", VIDEO, PoseTable.of([0], XY[None]))
        answer = Predictions(XY[None, None], np.ones((1, 1, 4)), np.zeros(1, bool))

        def check():
            names = project.skeleton().names
            wanted = {name: xy for name, xy in MOUSE.items() if name in names}
            (pin,) = project.track_edits(VIDEO.id).pins
            found = [own.xy for own in project.frame_labels(VIDEO.id, 0).poses]
            found.append(np.array(pin.anchor.poses[0], float).reshape(-1, 2))
            for own in (model.id, "imported"):
                found += list(project.predictions.read_frames(own, VIDEO).table.xy)
            assert [by_name(project, xy) for xy in found] == [wanted] * len(found)
            assert list(project.marks(VIDEO.id)) == ([0, 1] if "nose" in wanted else [0])
            assert load_queue(project).entries[0].keypoint == project.skeleton().find("tail_base")
            assert project.current_model() == model

        for frame, (kind, name) in enumerate(edits):
            skeleton = project.skeleton()
            last = set(skeleton.names) & set(MOUSE) == {name}
            if (name in skeleton.names) != (kind == "add") and not last and (kind, name) != ("add", "nose"):
                project.set_skeleton(edited_skeleton(skeleton, **{kind: [name]}))
            project.predictions.in_order(model.keypoints).write(model.id, VIDEO, frame, answer)
            check()
        while project.undo_title() == "Change the skeleton":
            project.undo()
            check()
        assert project.skeleton() == first


def test_lines_pairs_groups_and_the_reference_length_follow():
    cow = load_skeleton("cow")
    knee, fetlock, hoof = (cow.ids[cow.position(f"LF {part}")] for part in ("carpal", "fetlock", "hoof"))
    edited = edited_skeleton(cow, remove=["LF fetlock", "nose"])
    assert {knee, hoof} in map(set, edited.edges) and len(edited.pairs) == len(cow.pairs) - 1
    assert fetlock not in sum(edited.groups.values(), ()) and edited.reference is None
    assert mirror_order(edited) is None and len(side_effects(cow, edited)) == 2
    assert mirror_order(both := edited_skeleton(edited, remove=["RF fetlock"]))
    assert set(edited_skeleton(both, add=["RF fetlock", "LF fetlock"]).pairs) == set(cow.pairs)
    with pytest.raises(TleapError, match="last keypoint"):
        edited_skeleton(cow, remove=cow.names)
    with pytest.raises(TleapError, match="more than once"):
        edited_skeleton(cow, order=["nose", "Nose"])


def test_imports_and_the_way_back_to_cvat_follow(project, tmp_path):
    export, video = write_xml(tmp_path / "a.xml", image_xml(1), "a.mp4"), write_numbered(tmp_path / "a.mp4")
    predicted = write_dlc_predictions(tmp_path / "aDLC_net.csv", np.tile(XY + 3, (10, 1, 1)))
    imported(project, video, export, predicted)
    (record,) = project.videos()
    tleap.edit_skeleton(project, order=["tail_base", "right_ear"])
    imported(project, predicted)
    assert len(project.predictors().imported) == 1
    done = CliRunner().invoke(app, ["info", str(project.folder), "--remove", "nose"])
    assert "3 keypoints: tail_base, right_ear, left_ear" in done.output

    (old,) = project.frame_labels(record.id, 1).poses
    moved = old.changed(np.arange(3), xy=old.xy + np.array([40, 0]), origin=Origin.PLACED)
    project.put_labels("Correct", record.id, {1: FrameLabels((moved,))})
    imported(project, export)
    (kept,) = project.frame_labels(record.id, 1).poses
    assert np.array_equal(kept.xy, moved.xy)

    with pytest.warns(tleap.TleapWarning) as said:
        tleap.export(project, tmp_path / "out", format="cvat")
    assert "You have removed nose" in str(said[0].message)
    with Project.create(tmp_path / "other", load_skeleton("mouse")) as other:
        imported(other, video, *(tmp_path / "out").glob("*.xml"))
        (back,) = other.frame_labels(record.id, 1).poses
        assert by_name(other, back.xy) == by_name(project, moved.xy) | {"nose": MOUSE["nose"]}


def test_a_model_goes_on_predicting_scoring_measuring_and_learning(copy, tmp_path):
    parent, before = copy.current_model(), tleap.evaluate(copy, progress=False).by()
    tleap.predict(copy, "cow0", progress=False)
    gait, poses = tleap.analyze(copy, "gait", videos="cow0"), tleap.poses(copy, "cow0")
    tleap.edit_skeleton(copy, order=np.random.default_rng(0).permutation(poses.keypoints).tolist())
    numbers = tleap.analyze(copy, "gait", videos="cow0").select_dtypes("number")
    assert np.allclose(numbers, gait[numbers.columns], equal_nan=True, atol=1e-3) and numbers.count(axis=1)[0] > 5

    shutil.rmtree(copy.predictions.folder)
    names = tleap.edit_skeleton(copy, remove=["LF fetlock", "RF fetlock"])
    assert tleap.evaluate(copy, progress=False).by().pck.to_dict() == before.pck[names].to_dict()
    with Project.create(tmp_path / "other", load_skeleton("cow")) as other:
        with pytest.warns(tleap.TleapWarning, match="knows 15 of"):
            shared = tleap.import_model(other, tleap.export_model(copy, tmp_path / "cow"))
        assert shared.outputs == tuple(n if name in names else None for n, name in enumerate(poses.keypoints))

    child = local.train(copy, TrainSettings(schedule=0.005))
    assert (child.parent, len(child.keypoints), child.worse_than) == (parent.id, 15, None)
    assert child.validation_pck > parent.validation_pck - 5
    wrong, scored = np.sum([(own.wrong, own.scored) for own in child.checks.trained], axis=(0, 2))
    assert scored >= 10 * 15 and wrong < 0.15 * scored
    copy.undo()
    assert tleap.evaluate(copy, parent.id, progress=False).by().pck.to_dict() == before.pck.to_dict()


def test_bars_and_measures_still_mean_the_same_body_parts():
    cow = load_skeleton("cow")
    xy = next(iter(Walk(0, frames=1, size=SMALL)))[1][0].xy

    def hind_bar(remove):
        skeleton = edited_skeleton(cow, remove=[name for name in cow.names if name.startswith(remove)])
        own = pose(xy[[cow.position(name) for name in skeleton.names]])
        return BarPlacer(skeleton, {("a", 0): FrameLabels((own,))}).place(BarSet(("hind",)))["a", 0][0].x

    hind, fore = (xy[[n for n, name in enumerate(cow.names) if name[1] == end], 0].mean() for end in "HF")
    assert abs(hind_bar("LH") - hind) < abs(fore - hind) / 3
    with pytest.raises(TleapError, match="hind legs"):
        hind_bar(("LH", "RH"))
    rat = edited_skeleton(guess_skeleton("rat", ["nose", "tail1", "tail2"]), order=["tail2"])
    assert rat.names[tail_base(rat)] == "tail1"
