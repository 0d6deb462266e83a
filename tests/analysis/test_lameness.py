import csv
import json
import os
import shutil
from dataclasses import replace
from datetime import date, datetime

import numpy as np
import pytest
from typer.testing import CliRunner

import tleap
from core.analysis.gait import clean_for_gait, measure_gait
from core.analysis.lameness import passes
from core.analysis.lameness.accuracy import accuracy_of, held_out_probabilities
from core.analysis.lameness.classifier import Examples, trait_table
from core.analysis.lameness.model import load_model
from core.analysis.lameness.screening import screen
from core.analysis.lameness.training import train
from core.analysis.lameness.traits import traits_of
from core.analysis.quadruped import quadruped
from core.analysis.settings import Settings, save_settings
from core.cli.main import app
from core.errors import TleapError
from core.jobs.screening import import_day, screen_folder
from core.pose.naming import mirror_order
from core.pose.presets import load_skeleton
from core.project.project import Project
from core.synthetic.cow import Gait
from core.synthetic.walks import trajectory
from tests.analysis.helpers import trajectory_of
from tests.helpers import imported, write_dlc_predictions, write_numbered

COW = load_skeleton("cow")
SOUND = Gait(stride=2.6, period=1.1, stance=0.63, lift=0.25, arch=0, head_height=2.6, head_bob=0.04, length=2.3)
LAME = replace(SOUND, stride=2.2, arch=0.2, head_bob=0.16)
TIMES = np.arange(110) / 25


def traits(xy, times=TIMES, skeleton=COW):
    body = quadruped(skeleton)
    track = clean_for_gait(trajectory_of(xy, times), body, Settings())
    return traits_of(track, body, measure_gait(track, body, Settings()))


def add_walks(project, folder, walks):
    for name, xy in walks.items():
        write_dlc_predictions(folder / f"{name}DLC_net.csv", xy, COW.names)
    imported(project, folder)


def tag(project, **tags):
    project.set_tags("Tag", {video.id: tags[video.name] for video in project.videos() if video.name in tags})


def run(*words):
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False).stdout


@pytest.fixture(scope="module")
def scored(tmp_path_factory):
    """Six sound and six lame cows with scores; and without, a lame, a sound and a standing one."""
    folder, rng = tmp_path_factory.mktemp("herd"), np.random.default_rng(0)

    def varied(gait, rightwards):
        gait = Gait(**{name: value * rng.uniform(0.95, 1.05) for name, value in vars(gait).items()})
        return trajectory(gait, TIMES, rightwards) + rng.normal(0, 0.5, (len(TIMES), 17, 2))

    walks = {f"cow{n}": varied(LAME if n > 5 else SOUND, n % 2) for n in range(12)}
    tags = {f"cow{n}": {"subject": str(n), "score": str(1 + n // 6 + n // 10)} for n in range(12)}
    walks |= {"lame": varied(LAME, True), "sound": varied(SOUND, True), "standing": trajectory(SOUND, 0 * TIMES)}
    with Project.create(folder / "project", COW) as project:
        save_settings(project, Settings(fps=25))
        add_walks(project, folder / "in", walks)
        tag(project, **tags)
        train(project)
        screen(project)
    return folder / "project"


@pytest.fixture
def herd(scored, tmp_path):
    with Project(shutil.copytree(scored, tmp_path / "herd")) as project:
        yield project


def by_name(screening):
    return {own.video.name: own for own in screening.passes}


def test_traits_have_the_values_of_the_drawn_cow():
    found, height = traits(trajectory(LAME, TIMES)), 2.71 - 0.05
    arch = np.degrees(np.arctan(0.2 / 1.05) + np.arctan(0.14 / 1.25))
    expected = {"back_arch": arch, "head_bob": 100 * 0.32 / height, "head_height": 100 * 2.55 / height}
    expected |= {"stride_length": 100 * 2.2 / height, "speed": 2 / height}
    assert {name: found[name].value for name in expected} == pytest.approx(expected, rel=0.04)
    assert found["step_length_unevenness"].value < 1 and found["step_time_unevenness"].value < 2
    assert (found["back_arch"].last - found["back_arch"].first) / 25 == pytest.approx(LAME.period, abs=0.1)
    assert traits(trajectory(replace(SOUND, arch=-0.1), TIMES))["back_arch"].value < -5


def test_a_hoof_that_lands_short_makes_the_steps_uneven():
    xy = trajectory(SOUND, TIMES)
    xy[:, 6:9, 0] -= 0.13 * 80  # of steps of 1.3 head lengths, one is a tenth longer and one a tenth shorter
    assert traits(xy)["step_length_unevenness"].value == pytest.approx(20, abs=2)


@pytest.mark.parametrize("share", [0, 0.5, 1])
def test_mirroring_resolution_and_frame_rate_barely_move_the_probability(scored, share):
    gait = Gait(**{name: (1 - share) * own + share * vars(LAME)[name] for name, own in vars(SOUND).items()})
    xy = trajectory(gait, TIMES)
    every = [traits(xy), traits(xy[:, mirror_order(COW)] * (-1, 1) + (3000, 0)), traits(xy / 3)]
    every += [traits(trajectory(gait, times), times) for times in (np.arange(66) / 15, np.arange(264) / 60)]
    with Project(scored) as project:
        model = load_model(project).classifier
    found = model.probabilities(trait_table(every, model.traits))
    assert found[1:3] == pytest.approx([found[0]] * 2, abs=0.005)
    assert found[3:] == pytest.approx([found[0]] * 2, abs=0.1)


def test_the_starters_skeleton_has_all_signs_but_the_back():
    skeleton, cow = (
        load_skeleton("quadruped"),
        dict(zip(COW.names, trajectory(LAME, TIMES).swapaxes(0, 1), strict=True)),
    )
    withers, sacrum, poll = cow["Withers"], cow["Sacrum"], cow["Forehead"]
    points = [cow["Nose"], (cow["Nose"] + poll) / 2, poll, (poll + withers) / 2, withers, withers + (0, 90), sacrum]
    points += [
        sacrum - (30, 0),
        withers + (0, 100),
        *(cow[f"{leg} {part}"] for leg in ("LF", "RF") for part in ("carpal", "hoof")),
    ]
    points += [sacrum + (20, 90), *(cow[f"{leg} {part}"] for leg in ("LH", "RH") for part in ("carpal", "hoof"))]
    found, whole = traits(np.stack(points, axis=1), skeleton=skeleton), traits(trajectory(LAME, TIMES))
    assert "back_arch" not in found
    for name in ("head_bob", "head_height", "stride_length", "speed"):
        assert found[name].value == pytest.approx(whole[name].value, rel=0.02)


def test_hooves_knees_and_a_nose_are_enough():
    """That is all that the starter gives of the cow skeleton."""
    xy = trajectory(LAME, TIMES)
    whole = traits(xy)
    xy[:, [not name.endswith(("hoof", "carpal", "Nose")) for name in COW.names]] = np.nan
    found = traits(xy)
    assert {"nose_height", "hind_lower_leg_swing", "step_length_unevenness"} <= set(found)
    for name in ("stride_length", "speed"):
        assert found[name].value == pytest.approx(whole[name].value, rel=0.1)
    assert found["head_bob"].value > whole["head_bob"].value  # the drawn nose swings further than the poll


def test_unscored_passes_are_judged_with_reasons_and_one_that_cannot_be_measured_is_not_sound(herd):
    found = screen(herd)
    lame, sound, standing = (by_name(found)[name] for name in ("lame", "sound", "standing"))
    assert sound.probability < 0.2 and lame.probability > 0.8 and lame.score is None
    assert {"Arched back", "Head bob"} <= {sign.sign for sign in lame.reasons}
    assert all(sign.outside and set(sign.frames) <= set(lame.frames) for sign in lame.reasons)
    assert standing.value is None and standing.problem and found.cows[-1].shown is standing
    assert (found.accuracy.passes, found.accuracy.lame_passes, found.accuracy.cows) == (12, 6, 12)
    assert found.accuracy.accuracy.value > 0.9 and found.accuracy.sensitivity.low < 0.6


def test_a_pass_without_what_the_model_relies_on_gets_no_probability(herd, tmp_path):
    xy = trajectory(LAME, TIMES)
    xy[:, [not name.endswith("hoof") for name in COW.names]] = np.nan
    add_walks(herd, tmp_path / "new", {"hooves": xy})
    found = by_name(screen(herd))["hooves"]
    assert found.value is None and "Too little of the back" in found.problem


def test_without_a_model_the_herd_is_ranked_by_how_unusual_it_is(herd):
    (herd.folder / "lameness" / "model.json").unlink()
    herd.remove_videos("Remove", [video.id for video in herd.videos() if video.tags.get("score", "1") != "1"])
    found = screen(herd)
    assert found.cows[0].name == "lame" and not found.trained and "unusual" in found.heading
    assert all(own.probability is None for own in found.passes)
    herd.remove_videos("Remove", [video.id for video in herd.videos() if video.subject])
    assert all(own.value is None and own.problem for own in screen(herd).passes)


def test_a_cow_is_judged_by_her_latest_day_and_has_a_trend(herd):
    tag(herd, sound={"subject": "Bess", "date": "30/4/2026"}, lame={"subject": "bess", "date": "2026-05-08"})
    (cow,) = (own for own in screen(herd).cows if len(own.passes) == 2)
    assert [day for day, _ in cow.trend] == [date(2026, 4, 30), date(2026, 5, 8)]
    assert cow.trend[0][1] < 0.5 < cow.trend[1][1] == cow.value
    tag(herd, standing={"subject": "Bess", "date": "2026-05-09"})
    cow = screen(herd).cows[-1]
    assert cow.value is None and len(cow.trend) == 2 and cow.shown.problem


def test_only_passes_that_changed_are_measured_again(herd, monkeypatch):
    measured, real = [], passes.traits_of
    monkeypatch.setattr(passes, "traits_of", lambda *given: measured.append(1) or real(*given))
    before = by_name(screen(herd))["lame"].probability
    tag(herd, lame={"subject": "Bess"})
    assert by_name(screen(herd))["lame"].probability == before and not measured
    save_settings(herd, Settings(fps=20))
    assert by_name(screen(herd))["lame"].probability != before and len(measured) == 14


def test_training_says_what_it_lacks_and_keeps_the_model(herd):
    before = load_model(herd)
    with pytest.raises(TleapError, match=r"No video has the tag 'grade'.*score"):
        train(herd, "grade")
    with pytest.raises(TleapError, match=r"2 lame \(a score of 3 or more\) and 10 sound"):
        train(herd, lame_from=3)
    assert load_model(herd) == before
    (path := herd.folder / "lameness" / "model.json").write_text(path.read_text().replace('"format": 1', '"format": 2'))
    with pytest.raises(TleapError, match="another release"):
        screen(herd)


def test_knowing_a_cow_again_is_no_accuracy():
    """Each cow's traits tell her apart, and say nothing of lameness."""
    rng, cows = np.random.default_rng(0), np.repeat(np.arange(40), 4)
    values = rng.normal(size=(40, 30))[cows] + rng.normal(0, 0.05, (160, 30))
    examples = Examples(tuple(map(str, range(30))), values, cows % 2 == 0, cows)
    assert accuracy_of(examples, held_out_probabilities(examples, 0)[None]).accuracy.value < 0.7
    leaky = examples._replace(cows=np.arange(160))
    assert accuracy_of(leaky, held_out_probabilities(leaky, 0)[None]).accuracy.value > 0.9


def test_the_figures_of_accuracy_agree_with_scikit_learn():
    from sklearn import metrics

    rng = np.random.default_rng(0)
    lame = rng.random(200) < (chances := rng.random(200).round(1))
    found = accuracy_of(Examples((), np.empty((200, 0)), lame, np.arange(200) // 2), chances[None])
    expected = [metrics.recall_score(lame, chances >= 0.5, pos_label=kind) for kind in (True, False)]
    expected += [metrics.roc_auc_score(lame, chances), metrics.brier_score_loss(lame, chances)]
    estimates = found.sensitivity, found.specificity, found.auc, found.brier, found.calibration_slope
    assert [own.value for own in estimates] == pytest.approx([*expected, np.polyfit(chances, lame, 1)[0]])
    assert all(own.low < own.value < own.high for own in estimates)


def test_the_commands_and_python_agree_and_spare_a_strangers_file(herd, tmp_path):
    (sheet := tmp_path / "scores.csv").write_text("Clip;Tier;Note\nlame;Bess;2\nsound;Dot;gut\n")
    run("tag", herd.folder, sheet, "--cow", "tier", "--score", "Note")
    facts = json.loads(run("lameness", "train", herd.folder, "--score", "Score", "--json"))
    assert (facts["passes"], facts["lame_from"], facts["accuracy"]) == (13, 2, 1)
    with pytest.raises(TleapError, match="--force"):
        run("lameness", "screen", herd.folder, sheet)
    assert "Bess: " in run("lameness", "screen", herd.folder, tmp_path / "list.csv")
    rows, table = list(csv.DictReader((tmp_path / "list.csv").open())), tleap.screen_lameness(herd, progress=False)
    assert list(table) == list(rows[0]) and table["subject"].tolist() == [row["subject"] for row in rows]
    assert table["lame_probability"].tolist()[:-1] == [float(row["lame_probability"]) for row in rows[:-1]]
    assert rows[-1]["video"] == "standing" and rows[-1]["not_measured"] and not rows[-1]["lame_probability"]


def test_a_days_folder_is_imported_once_and_its_names_pattern_is_remembered(project, tmp_path):
    write_numbered(tmp_path / "day" / "412_a.mp4")
    (tmp_path / "day" / "broken.mp4").write_bytes(b"no video")
    found = import_day(project, tmp_path / "day", "{subject}_*", date(2026, 5, 1))
    assert found.new == 1 and "broken.mp4" in found.notes[0]
    write_numbered(later := tmp_path / "day" / "77_a.mp4", first=20)
    os.utime(later, (noon := datetime(2026, 5, 2, 12).timestamp(), noon))
    assert [import_day(project, tmp_path / "day").new for _ in range(2)] == [1, 0]
    assert {own.subject: own.tags["date"] for own in project.videos()} == {"412": "2026-05-01", "77": "2026-05-02"}
    project.undo()
    assert len(project.videos()) == 1


def test_a_days_folder_is_predicted_and_listed(copy, tmp_path):
    write_numbered(tmp_path / "day" / "412_a.mp4")
    copy.remove_videos("Remove", [video.id for video in copy.videos()])
    (cow,) = screen_folder(copy, tmp_path / "day", "{subject}_*").cows
    assert not copy.predictions.missing(copy.current_model().id, cow.shown.video)
    assert (cow.name, cow.value) == ("412", None) and cow.shown.problem
