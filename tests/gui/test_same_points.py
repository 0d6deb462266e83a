"""The window, the measures, every export and Python give the same points, whatever the labels and predictions."""

from dataclasses import replace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import tleap
from core.analysis.study import Study
from core.pose.labels import FrameLabels, Origin
from core.pose.tracks import UNTRACKED
from core.project.poses import VideoPoses
from tests.exchange.helpers import ANYONE, FRAMES, READERS, XY, as_set, edit, exported, final_points, with_predictions
from tests.helpers import MOUSE, pose
from tleap_gui.state.live import LivePrediction

FRAME, ANIMAL = st.integers(1, FRAMES - 1), st.integers(0, 3)
LABEL = st.tuples(st.sampled_from([Origin.IMPORTED, Origin.INTERPOLATED]), st.booleans())
ACTION = st.sampled_from(["place", "absent", "occlude", "accept", "remove", "empty"])


def add_imported_labels(project, video, labels):
    """`labels` has, by frame and animal, the origin and whether the label names the animal's track."""
    tracks, frames = VideoPoses(project, video, "model").read().tracks, {}
    for (frame, animal), (origin, tracked) in sorted(labels.items()):
        track = tracks[animal] if tracked and animal < len(tracks) else UNTRACKED
        label = replace(pose(XY + (12 * animal + 1.5, frame + 0.25), origin), track=track)
        frames[frame] = FrameLabels((*frames.get(frame, FrameLabels()).poses, label))
    project.put_labels("Import", video.id, frames)


def points_of(frame, animal, xy):
    return [(frame, animal, name, x, y) for name, (x, y) in zip(MOUSE, xy, strict=True)]


def from_python(project, uncorrected):
    table = tleap.poses(project, "clip.mp4", uncorrected=uncorrected).to_dataframe()
    return list(table[["frame", "animal", "keypoint", "x", "y"]].itertuples(index=False))


def from_measures(project, video):
    found = []
    for detail in Study(project, "open-field").details(video):
        for frame, xy in enumerate(detail.track.raw.xy):
            found += points_of(frame, detail.row.animal, xy)
    return found


def from_window(window, hands, project, video):
    window.open_project(project.folder)
    found, names = [], {id_: track.name for id_, track in project.tracks(video.id).items()}
    for frame in range(FRAMES):
        window.player.seek(frame)
        hands.at_frame(frame)
        hands.wait(lambda: window.editor.prediction)
        for shown in window.editor.poses:
            found += points_of(frame, names.get(shown.track, ""), shown.xy)
    return found


@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    rows=st.sets(st.tuples(FRAME, ANIMAL), min_size=4, max_size=16),
    labels=st.dictionaries(st.tuples(FRAME, ANIMAL), LABEL, min_size=1, max_size=6),
    edits=st.lists(st.tuples(FRAME, ANIMAL, ACTION, st.integers(0, 3)), min_size=1, max_size=8),
    uncorrected=st.booleans(),
)
def test_everything_gives_the_final_poses(window, hands, tmp_path_factory, rows, labels, edits, uncorrected):
    folder = tmp_path_factory.mktemp("final")
    with tleap.Project.create(folder / "project") as project, pytest.MonkeyPatch.context() as patch:
        video = with_predictions(project, folder, rows | {(0, 0)})
        add_imported_labels(project, video, labels)
        for own in edits:
            edit(project, video, *own)
        final, chosen = final_points(project), final_points(project, labels=not uncorrected)

        patch.setattr(LivePrediction, "_ask", lambda _: None)
        assert as_set(from_window(window, hands, project, video), True) == as_set(final, True)

        patch.setattr("core.analysis.recording._FEWEST_FRAMES", 1)
        assert as_set(from_measures(project, video), True) == as_set([point for point in final if point[1]], True)

        patch.setattr("core.project.poses.CHUNK_FRAMES", 3)
        assert as_set(from_python(project, uncorrected), True) == as_set(chosen, True)

        patch.setattr(VideoPoses, "ranges", lambda *_: [range(3), range(3, 4), range(4, FRAMES)])
        patch.setattr("core.exchange.cvat_export.CHUNK_FRAMES", 3)
        for name in READERS:
            found = exported(project, folder, name, predictions=True, uncorrected=uncorrected)
            named = all(track != ANYONE for _, track, *_ in found)
            assert as_set(found, named) == as_set(chosen, named), name
