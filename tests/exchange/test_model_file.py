"""A model as one file. The weights are a stand-in, except where the test predicts."""

import json
import shutil
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from safetensors.numpy import save_file

from core.errors import TleapError
from core.exchange.model_file import export_model, import_model, new_project_from
from core.jobs import local
from core.pose.models import TrainSettings
from core.pose.naming import guess_skeleton
from core.pose.presets import load_skeleton
from core.project.familiarity import unfamiliar_videos
from core.project.project import Project
from tests.helpers import add_model, imported, write_numbered


@pytest.fixture
def file(tmp_path):
    with Project.create(tmp_path / "secret-farm", load_skeleton("mouse")) as project:
        imported(project, write_numbered(tmp_path / "secret-video.mp4"))
        card = add_model(project)
        save_file({"weight": np.arange(999.0)}, project.models.weights(card.id))
        settings, seen = TrainSettings(weights="/home/secret"), {project.videos()[0].id: {3: 77}}
        project.models.update(replace(card, settings=settings, device="secret GPU", trained_on=seen))
        return export_model(project, tmp_path / "mice")


def rewritten(file, change):
    with zipfile.ZipFile(file) as archive:
        description, weights = json.loads(archive.read("model.json")), archive.read("weights.safetensors")
    change(description)
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("model.json", json.dumps(description))
        archive.writestr("weights.safetensors", weights)


def test_the_file_holds_no_names_or_paths_but_knows_which_frames_were_seen(file, tmp_path):
    assert file.name == "mice.tleap-model" and b"secret" not in file.read_bytes()
    assert not new_project_from(tmp_path / "new", file).unknown
    with Project(tmp_path / "new") as project:
        imported(project, tmp_path / "secret-video.mp4")
        assert project.skeleton() == load_skeleton("mouse")
        assert list(project.require_model().trained_on[project.videos()[0].id]) == [3]


def test_keypoints_are_matched_by_name_also_on_a_second_journey(file, project, tmp_path):
    project.set_skeleton(guess_skeleton("rat", ["Tail-Base", "paw", "nose"]))
    result = import_model(project, file)
    assert result.card.outputs == (3, None, 0) and result.card.network_keypoints == 4 and "paw" in result.text
    import_model(project, file)
    assert len(project.model_cards()) == 1
    again = new_project_from(tmp_path / "new", export_model(project, tmp_path / "rats"), load_skeleton("mouse"))
    assert again.card.outputs == (0, None, None, 3)


def test_a_model_for_other_keypoints_is_refused(file, tmp_path):
    with pytest.raises(TleapError, match="none of the model's keypoints"):
        new_project_from(tmp_path / "new", file, guess_skeleton("fly", ["wing", "thorax"]))
    assert not (tmp_path / "new").exists()


def test_damage_anywhere_gives_one_line_or_changes_nothing(file, project):
    whole, expected = file.read_bytes(), import_model(project, file).card.id
    refusals = []
    for place in range(0, len(whole), 41):
        for data in (whole[:place], whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :]):
            file.write_bytes(data)
            try:
                assert import_model(project, file).card.id == expected
            except TleapError as error:
                refusals.append(str(error))
    assert set(refusals) == {f"{file}: it is damaged, or is no model that T-LEAP Studio exported."}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda own: own.update(version=99, skeleton="otherwise"), "newer"),
        (lambda own: own["card"].update(version=99, settings=None), "newer"),
        (lambda own: own["card"].update(outputs=[0, 1, 2, 9]), "damaged"),
    ],
)
def test_a_newer_or_contradictory_file_adds_nothing(file, project, change, message):
    rewritten(file, change)
    with pytest.raises(TleapError, match=message):
        import_model(project, file)
    assert project.skeleton() is None and not project.models.cards()


def test_a_model_predicts_the_same_under_other_keypoints_and_knows_its_own_site(trained, cows, tmp_path):
    with Project(shutil.copytree(trained, tmp_path / "home")) as home:
        names, file = home.skeleton().names, export_model(home, tmp_path / "cows")
    found = []
    for number, own in enumerate((names, ["tail tip", *names[::-1]])):
        new_project_from(tmp_path / str(number), file, guess_skeleton("animal", own))
        with Project(tmp_path / str(number)) as other:
            imported(other, cows / "cow0.mp4", write_numbered(tmp_path / "stripes.mp4"))
            cow, stripes = other.videos()
            local.predict(other, [cow])
            found.append(other.predictions.read_frames(other.require_model().id, cow).table.xy)
            assert unfamiliar_videos(other) == {stripes.id}
    assert len(found[0]) > 10 and np.isnan(found[1][:, 0]).all()
    np.testing.assert_allclose(found[1][:, :0:-1], found[0], atol=0.01)
