"""Whatever a file holds, importing it gives a result or the product's own error, soon, and runs nothing."""

import json
import os
import pickle
import re
import subprocess
import sys
import zipfile

import h5py
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.errors import TleapError
from core.exchange.exporting import Export, export
from core.exchange.plan import apply_import
from core.exchange.planning import plan_import
from core.exchange.tagging import tags_from_names
from core.formats.recognition import read_labels
from core.pose.presets import load_skeleton
from core.project.project import DATABASE, Project
from tests.formats.test_cvats_other_formats import backup, write_json
from tests.helpers import (
    MOUSE,
    image_xml,
    imported,
    points_xml,
    video_record,
    write_dlc_predictions,
    write_numbered,
    write_xml,
)

EXAMPLES = int(os.environ.get("TLEAP_FUZZ", 25))
TOKEN = re.compile(rb"[A-Za-z_]+|-?[\d.]+|\s+|.", re.DOTALL)
ODD = [
    b"",
    b"0",
    b"-1",
    b"1e999",
    b"nan",
    b"9" * 30,
    b"1000000",
    b"0.5",
    b"null",
    b"true",
    b"[]",
    b"{}",
    b'"',
    b'""',
    b"<",
    b">",
]
ODD += [
    b"/",
    b"..",
    b",",
    b";",
    b"\n",
    b"\0",
    b"\xff",
    "é".encode(),
    b"x" * 300,
    b"frame_000001",
    b"skeleton",
    b"points",
    b"*",
]
EDIT = st.tuples(st.integers(0, 10**6), st.sampled_from(["odd", "copy", "cut"]), st.integers(0, 10**6))
SEEDS = {
    "cvat tracks": "cvat/clip.xml",
    "cvat points": "in/task.xml",
    "coco": "coco/annotations/person_keypoints_default.json",
    "yolo": "yolo/data.yaml",
    "yolo labels": "yolo/labels/train/clip_frame_000002.txt",
    "datumaro": "datumaro/default.json",
    "backup task": "backup/task.json",
    "backup shapes": "backup/annotations.json",
    "dlc predictions": "in/clipDLC_net.csv",
    "dlc config": "dlc/config.yaml",
    "dlc labels": "dlc/labeled-data/clip/CollectedData_tleap.csv",
    "t-leap": "t-leap/labels_csv/clip.csv",
    "tags": "in/videos.csv",
}


@pytest.fixture(scope="module")
def seeds(tmp_path_factory):
    folder = tmp_path_factory.mktemp("seeds")
    write_numbered(folder / "in" / "clip.mp4", 3)
    write_dlc_predictions(folder / "in" / "clipDLC_net.csv", np.array([list(MOUSE.values())] * 3))
    (folder / "in" / "videos.csv").write_text("video,subject\nclip,a\n")
    with Project.create(folder / "project") as project:
        imported(project, folder / "in")
        export(project, folder / "cvat", Export("cvat", predictions=True))
        imported(project, write_xml(folder / "in" / "task.xml", image_xml(1, points_xml()) + image_xml(2), "clip.mp4"))
        for name in ("coco", "yolo", "dlc", "t-leap"):
            export(project, folder / name, Export(name))
    next(folder.glob("dlc/*/*/*.h5")).unlink()
    backup(folder / "backup", 0)
    shape = {"type": "skeleton", "label_id": 0, "points": [1, 2, 2], "points_attributes": [{"keyframe": True}]}
    categories = {
        "label": {"labels": [{"name": "m"}]},
        "points": {"items": [{"label_id": 0, "labels": ["a"], "joints": [[1, 1]]}]},
    }
    items = [{"id": "a", "annotations": [shape, {"type": "bbox", "label_id": 0}], "image": {"size": [48, 64]}}]
    write_json(folder / "datumaro" / "default.json", {"categories": categories, "items": items})
    return folder


def mutated(data, edits):
    tokens = TOKEN.findall(data)
    for place, kind, choice in edits:
        at = place % len(tokens)
        new = {"odd": ODD[choice % len(ODD)], "copy": tokens[choice % len(tokens)], "cut": b""}[kind]
        tokens[at : at + 1 + (choice % 20) * (kind == "cut")] = [new]
    return b"".join(tokens)


@pytest.mark.parametrize("name", SEEDS)
@settings(max_examples=EXAMPLES)
@given(edits=st.lists(EDIT, min_size=1, max_size=3))
def test_a_mangled_file_gives_a_result_or_a_message(seeds, tmp_path_factory, name, edits):
    path, folder = seeds / SEEDS[name], seeds / SEEDS[name].partition("/")[0]
    sound = path.read_bytes()
    path.write_bytes(mutated(sound, edits))
    try:
        with Project.create(tmp_path_factory.mktemp("fuzz")) as project:
            plan = plan_import(project, [folder])
            assert plan.entries or plan.errors
            assert all(error.startswith(str(folder)) for error in plan.errors)
            if plan.entries:
                apply_import(project, plan)
            assert sum(project.labelled_counts().values()) == sum(len(entry.frames) for entry in plan.entries)
            if any(entry.points for entry in plan.entries):
                export(project, project.folder / "out", Export("cvat"))
                written = (read_labels(xml, project.folder / "read") for xml in project.folder.glob("out/*.xml"))
                points = sum(kind.points for file in written for kind in file.kinds)
                assert points >= sum(entry.points for entry in plan.entries)
    finally:
        path.write_bytes(sound)


@pytest.mark.parametrize("folder", sorted({path.partition("/")[0] for path in SEEDS.values()}))
def test_each_file_is_sound_before_it_is_mangled(seeds, project, folder):
    plan = plan_import(project, [seeds / folder])
    assert not plan.errors and any(entry.points for entry in plan.entries)


@given(pattern=st.text("{}*_ab.", max_size=12), skeleton=st.binary(max_size=30) | st.just(b"[" * 10**5))
def test_typed_patterns_and_skeleton_files_give_a_result_or_a_message(tmp_path_factory, pattern, skeleton):
    (path := tmp_path_factory.getbasetemp() / "skeleton.json").write_bytes(skeleton)
    with pytest.raises(TleapError, match="skeleton file"):
        load_skeleton(str(path))
    try:
        assert set(tags_from_names([video_record("a_b")], pattern)) <= {"a_b"}
    except TleapError as error:
        assert "in braces" in str(error)


def write_bombs(folder):
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    (folder / "entities.xml").write_text(f'<!DOCTYPE a [<!ENTITY e0 "x">{entities}]><annotations>&e9;</annotations>')
    (folder / "deep.xml").write_text("<annotations>" + "<a>" * 10**6)
    (folder / "deep.json").write_text('{"images": [], "categories": [], "annotations": ' + "[" * 10**6)
    aliases = "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 10}]\n" for n in range(9))
    (folder / "aliases.yaml").write_text(f"a0: &a0 [1]\n{aliases}kpt_shape: [4, 3]\nnames: *a9")
    (folder / "deep.yaml").write_text("kpt_shape: " + "[" * 10**5)
    write_xml(folder / "far.xml", image_xml(10**9))
    write_xml(folder / "wide.xml", image_xml(0, points_xml({f"p{n}": (1, 1) for n in range(20_000)})))
    far = [f"{name}_{part}" for name in "abcdefgh" for part in ("x", "y", "likelihood")]
    (folder / "long.csv").write_text(f"video,frame,{','.join(far)}\nv,49999999{',1' * len(far)}")
    with h5py.File(folder / "huge.h5", "w") as file:
        file.create_dataset("tracks", (10**6, 10**5), "f4", chunks=True)
    with zipfile.ZipFile(folder / "bomb.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("annotations.xml", bytes(10**8))
    track = {"label": "p", "shapes": [{"frame": 0, "type": "points", "points": [1] * 20}]}
    for name, last in (("endless", 49_999_999), ("filled", 1_000_000)):
        with zipfile.ZipFile(folder / f"{name}.zip", "w") as archive:
            archive.writestr("task.json", json.dumps({"labels": [], "jobs": [], "data": {"stop_frame": last}}))
            archive.writestr("annotations.json", json.dumps([{"tracks": [track]}]))
            archive.writestr("data/manifest.jsonl", "")
    with zipfile.ZipFile(folder / "slip.zip", "w") as archive:
        archive.writestr("../../outside.xml", "x")


@pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")
def test_input_past_the_limits_is_refused_within_1_gb_and_20_seconds(project, tmp_path):
    (tmp_path / "bombs").mkdir()
    write_bombs(tmp_path / "bombs")
    before, files = (project.folder / DATABASE).read_bytes(), sorted((tmp_path / "bombs").iterdir())
    caps = "import resource as r; r.setrlimit(r.RLIMIT_DATA, (10**9,) * 2); r.setrlimit(r.RLIMIT_CPU, (20, 20))"
    command = [sys.executable, "-c", f"{caps}; from core.cli.main import main; main()", "import", project.folder]
    errors = subprocess.run(
        [*command, *(path for path in files if path.name != "long.csv")], capture_output=True, text=True
    ).stderr
    errors += subprocess.run([*command, tmp_path / "bombs" / "long.csv"], capture_output=True, text=True).stderr
    named = re.findall(r"^Error: .*?bombs.(\w+\.\w+)(?:.task\.json)?:", errors, re.MULTILINE)
    assert sorted(named) == [path.name for path in files], errors
    assert errors.count("the limit for a backup") == 2
    assert (project.folder / DATABASE).read_bytes() == before


def test_no_label_file_runs_code(project, tmp_path):
    class Hostile:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    with h5py.File(tmp_path / "aDLC_net.h5", "w") as file:
        group = file.create_group("df_with_missing")
        group.attrs["pandas_type"] = np.bytes_("frame_table")
        group["table"] = np.zeros(1, [("index", "i8"), ("values_block_0", "f8", 3)])
        for owner, name in ((group, "info"), (group["table"], "values_block_0_kind")):
            owner.attrs[name] = np.bytes_(pickle.dumps(Hostile(), 0))
    (tmp_path / "data.yaml").write_text(f"kpt_shape: !!python/object/apply:builtins.open ['{tmp_path / 'ran'}', w]")
    assert len(plan_import(project, [tmp_path / "aDLC_net.h5", tmp_path / "data.yaml"]).errors) == 2
    assert not (tmp_path / "ran").exists()
