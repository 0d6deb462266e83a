import json
from itertools import product
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.errors import TleapError
from core.exchange.exporting import Export, export
from core.formats import cvat_writer
from core.pose import corrections
from core.pose.labels import FrameLabels, Origin, State
from core.pose.presets import load_skeleton
from core.project.project import Project
from tests.helpers import (
    MOUSE,
    image_xml,
    imported,
    points_xml,
    pose,
    poses_of,
    write_dlc_predictions,
    write_images,
    write_numbered,
    write_xml,
)

META = (
    "<meta><task><id>7</id><mode>interpolation</mode><source>clip.mp4</source><start_frame>2</start_frame>"
    "<stop_frame>10</stop_frame><frame_filter>step=2</frame_filter></task></meta>"
)
THEIRS = dict(zip(("snout", "Left Ear", "rightear", "TailBase"), MOUSE.values(), strict=True))


def track():
    """Keyframes on 2 and 8, closed on 10."""
    frames = []
    for frame in (2, 4, 6, 8, 10):
        flags = f'keyframe="{frame not in (4, 6):d}" outside="{frame == 10:d}" occluded="0"'
        points = points_xml({name: (x + frame, y) for name, (x, y) in THEIRS.items()}, flags)
        frames.append(f'<skeleton frame="{frame}">{points}<attribute name="coat">&lt;brown&gt;</attribute></skeleton>')
    box = '<track id="1" label="cage"><box frame="4" keyframe="1" xtl="1" ytl="2" xbr="3" ybr="4"/></track>'
    return f'<track id="0" label="rodent" group_id="3">{"".join(frames)}</track>{box}'


@pytest.fixture
def task(project, tmp_path):
    write_numbered(tmp_path / "in" / "clip.mp4", 12)
    imported(project, write_xml(tmp_path / "in" / "task.xml", META + track()))
    (tmp_path / "in" / "task.xml").unlink()  # the project has its own copy
    return project.videos()[0]


def exported(project, folder, **options):
    export(project, folder, Export("cvat", **options))
    return {path.name: ElementTree.parse(path).getroot() for path in folder.glob("*.xml")}


def summary(project):
    return sorted(
        (n, np.nan_to_num(own.only(own.positioned)).round(2).tolist(), (own.state == State.OCCLUDED).tolist())
        for n, own in poses_of(project)
        if own.positioned.any()
    )


def test_a_correction_goes_back_with_the_tasks_own_names_shapes_and_attributes(project, task, tmp_path):
    corrected = corrections.place(project.frame_labels(task.id, 4).poses[0], 0, (50, 40))
    project.put_labels("Correct", task.id, {4: FrameLabels((corrected,))})
    root = exported(project, tmp_path / "out")["clip.xml"]
    own, box = root.findall("track")
    assert (own.get("label"), own.get("group_id"), box.find("box").get("xbr")) == ("rodent", "3", "3")
    assert {shape.findtext("attribute") for shape in own} == {"<brown>"}
    snouts = [shape.find("points[@label='snout']") for shape in own]
    # CVAT computes again what is no keyframe, so the correction's neighbour must become one.
    assert [point.get("keyframe") for point in snouts] == ["1"] * 5 and snouts[1].get("points") == "50.0,40.0"
    assert [shape.find("points[@label='TailBase']").get("keyframe") for shape in own] == list("10011")
    assert snouts[-1].get("outside") == "1"


def test_all_keyframes_leaves_nothing_to_interpolation(project, task, tmp_path):
    root = exported(project, tmp_path / "out", all_keyframes=True)["clip.xml"]
    assert {point.get("keyframe") for point in root.iter("points")} == {"1"}


def test_labels_off_the_tasks_grid_go_to_a_file_of_their_own(project, task, tmp_path):
    project.put_labels("Label", task.id, {3: FrameLabels((pose(origin=Origin.PLACED),))})
    files = exported(project, tmp_path / "out")
    assert all(int(shape.get("frame")) % 2 == 0 for shape in files["clip.xml"].iter("skeleton"))
    assert files["clip outside its task.xml"].find("track/skeleton").get("frame") == "3"


def test_predictions_fill_only_what_has_no_label(project, tmp_path):
    write_numbered(tmp_path / "in" / "clip.mp4", 3)
    write_xml(tmp_path / "in" / "task.xml", image_xml(1), source="clip.mp4")
    write_dlc_predictions(tmp_path / "in" / "clipDLC_net.csv", np.array([list(MOUSE.values())] * 3) + 1)
    imported(project, tmp_path / "in")
    (root,) = exported(project, tmp_path / "out", predictions=True).values()
    noses = [(shape.get("source"), shape.find("points").get("points")) for shape in root.iter("skeleton")]
    assert noses == [("auto", "11.5,6.5"), ("file", "10.0,5.0"), ("auto", "11.5,6.5")]


def test_loose_points_on_images_in_two_folders_go_back_as_one_task(project, tmp_path):
    for number, folder in enumerate("ab"):
        write_images(tmp_path / "in" / "images" / folder, ["x.png"], first=number)
    body = "".join(image_xml(n, points_xml() + '<tag label="day"/>', f"{own}/x.png") for n, own in enumerate("ab"))
    imported(project, write_xml(tmp_path / "in" / "task.xml", body))
    video = project.videos()[1].id
    project.put_labels(
        "Absent", video, {0: FrameLabels((corrections.toggle_absent(project.frame_labels(video, 0).poses[0], 0),))}
    )
    (root,) = exported(project, tmp_path / "out").values()
    found = [
        (image.get("name"), len(image.findall("points")), len(image.findall("tag"))) for image in root.iter("image")
    ]
    assert found == [("a/x.png", 4, 1), ("b/x.png", 3, 1)]


def test_two_labels_that_were_both_imported_each_get_their_own_animal_back(project, tmp_path):
    calf = points_xml({name: (x + 200, y) for name, (x, y) in MOUSE.items()})
    body = image_xml(1, f'<skeleton label="cow">{points_xml()}</skeleton><skeleton label="calf">{calf}</skeleton>')
    for animal in ("calf", "cow"):
        imported(project, write_xml(tmp_path / "task.xml", body), animal=animal)
    (root,) = exported(project, tmp_path / "out").values()
    assert [(own.get("label"), own[0].get("points")) for own in root.iter("skeleton")] == [
        ("calf", "210.0,5.0"),
        ("cow", "10.0,5.0"),
    ]


def test_a_project_export_goes_back_without_its_offsets(project, tmp_path):
    own = "<task><id>{0}</id><size>5</size><stop_frame>4</stop_frame><source>v{0}.mp4</source></task>"
    meta = f"<meta><project><tasks>{own.format(1)}{own.format(2)}</tasks></project></meta>"
    imported(
        project,
        write_xml(tmp_path / "p.xml", meta + image_xml(1, extra='task_id="1"') + image_xml(7, extra='task_id="2"')),
    )
    image = exported(project, tmp_path / "out")["v2.xml"].find("image")
    assert (image.get("id"), image.get("name")) == ("2", "frame_000002")


def test_an_export_replaces_its_own_files_but_nobody_elses(project, task, tmp_path):
    for _ in range(2):
        exported(project, tmp_path / "out")
    (tmp_path / "out" / "clip.xml").write_text("<mine/>")
    with pytest.raises(TleapError, match=r"already holds clip\.xml"):
        export(project, tmp_path / "out", Export("cvat"))
    assert [path.read_text() for path in (tmp_path / "out").iterdir()] == ["<mine/>"]
    assert exported(project, tmp_path / "out", overwrite=True)["clip.xml"].tag == "annotations"
    with pytest.raises(TleapError, match="needs this file"):
        export(project, project.locate(task), Export("mp4", overwrite=True))


def test_new_images_are_numbered_as_cvat_sorts_them_and_get_a_skeleton_to_paste(project, tmp_path):
    project.set_skeleton(load_skeleton("mouse"))
    imported(project, write_images(tmp_path / "stills", ["1.png", "2.png", "10.png"]))
    project.put_labels("Label", project.videos()[0].id, {1: FrameLabels((pose(origin=Origin.PLACED),))})
    (root,) = exported(project, tmp_path / "out").values()
    images = [(image.get("id"), image.get("name"), len(image)) for image in root.iter("image")]
    assert images == [("0", "1.png", 0), ("1", "10.png", 0), ("2", "2.png", 1)]

    (label,) = json.loads((tmp_path / "out" / "labels.json").read_text())
    assert (label["name"], label["type"], [own["name"] for own in label["attributes"]]) == (
        root.find("image/skeleton").get("label"),
        "skeleton",
        ["track_name"],
    )
    assert [(own["name"], own["type"], own["attributes"]) for own in label["sublabels"]] == [
        (n, "points", []) for n in MOUSE
    ]
    svg = ElementTree.fromstring(f"<svg>{label['svg']}</svg>")
    nodes = {own.get("data-node-id"): (own.get("cx"), own.get("cy")) for own in svg.iter("circle")}
    assert [(own.get("data-element-id"), own.get("data-label-name")) for own in svg.iter("circle")] == [
        *zip("1234", MOUSE, strict=True)
    ]
    assert nodes["1"] == ("50.0", "10.0") and len(svg.findall("line")) == 4
    assert all(nodes[line.get("data-node-to")] == (line.get("x2"), line.get("y2")) for line in svg.iter("line"))

    with Project.create(tmp_path / "again") as again:
        imported(again, tmp_path / "out", tmp_path / "stills")
        assert summary(again) == summary(project)


def test_a_track_that_is_written_in_parts_is_the_same(project, task, tmp_path, monkeypatch):
    project.put_labels("Label", task.id, {n: FrameLabels((pose(origin=Origin.PLACED, shift=n),)) for n in (0, 1, 11)})
    write_dlc_predictions(tmp_path / "in" / "runDLC_net.csv", np.array([list(MOUSE.values())] * 9) + 1)
    imported(project, tmp_path / "in" / "runDLC_net.csv")
    for held, options in product((200, 1), ({}, {"predictions": True})):
        monkeypatch.setattr(cvat_writer, "_HELD_SHAPES", held)
        export(project, tmp_path / str(held) / str(len(options)), Export("cvat", **options))
    whole, parts = (
        {p.relative_to(own): p.read_text() for p in own.rglob("*.xml")} for own in (tmp_path / "200", tmp_path / "1")
    )
    assert len(whole) == 5 and whole == parts


EDIT = st.tuples(
    st.integers(0, 11),
    st.integers(0, 1),
    st.integers(0, 3),
    st.sampled_from(["place", "occlude", "absent", "remove", "empty"]),
    st.integers(0, 60),
)


@given(edits=st.lists(EDIT, max_size=12), loose=st.booleans())
def test_import_export_and_import_again_gives_the_same_labels(tmp_path_factory, edits, loose):
    folder = tmp_path_factory.mktemp("trip")
    video = write_numbered(folder / "clip.mp4", 12)
    body = "".join(image_xml(frame, points_xml(THEIRS)) for frame in (2, 6)) if loose else track()
    with Project.create(folder / "first") as first, Project.create(folder / "second") as second:
        imported(first, write_xml(folder / "task.xml", META + body))
        id_ = first.videos()[0].id
        for frame, animal, point, action, x in edits:
            labels = first.frame_labels(id_, frame)
            old = (
                labels.poses[animal]
                if animal < len(labels.poses)
                else pose(origin=Origin.PLACED, shift=200 * len(labels.poses))
            )
            new = {
                "place": corrections.place(old, point, (x, 7)),
                "occlude": corrections.toggle_occluded(old, point),
                "absent": corrections.toggle_absent(old, point),
                "remove": corrections.remove_all(old),
            }.get(action)
            first.put_labels(action, id_, {frame: labels.with_pose(animal, new) if new else FrameLabels(empty=True)})
        export(first, folder / "out", Export("cvat"))
        imported(second, folder / "out", video)
        assert summary(second) == summary(first)
