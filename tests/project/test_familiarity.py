from dataclasses import replace

import pytest

from core.pose.presets import load_skeleton
from core.project.facts import project_facts
from core.project.familiarity import unfamiliar_videos
from tests.helpers import add_model, imported

SITES = {
    "horse-walk": ["horse01", "horse02", "horse03", "horse25", "horse30"],
    "cattle-chute": ["seq01", "seq02", "seq03", "seq40", "seq47"],
    "cow-clips": ["L17", "N19", "eswar_low_lame"],
}


@pytest.mark.parametrize("site", ["horse-walk", "cattle-chute"])
def test_other_farms_are_unfamiliar_and_new_clips_of_the_same_one_are_not(project, data, site):
    project.set_skeleton(load_skeleton("cow"))
    imported(project, *(data / folder / f"{name}.mp4" for folder, names in SITES.items() for name in names))
    ids = {video.name.removesuffix(".mp4"): video.id for video in project.videos()}
    card = replace(add_model(project), trained_on={ids[name]: {0: 0} for name in SITES[site][:3]})
    project.models.update(card)
    flagged = {video["name"].removesuffix(".mp4") for video in project_facts(project)["videos"] if video["unfamiliar"]}
    assert flagged == ids.keys() - SITES[site]

    project.remove_videos("Remove", card.trained_on)
    assert unfamiliar_videos(project) == {ids[name] for name in flagged}
    project.models.update(replace(card, trained_on={"a video that was never here": {0: 0}}))
    assert not unfamiliar_videos(project)
