from dataclasses import replace

import pytest

from core.errors import TleapError
from core.pose.naming import guess_skeleton, mirror_order
from core.pose.presets import load_skeleton, matching_preset


def test_the_authors_spine_numbers_are_not_in_anatomical_order():
    cow = load_skeleton("cow")
    names = [cow.names[cow.find(alias)] for alias in ("Spine1", "spine 2", "SPINE_3", "LHKnee", "HeadTop")]
    assert names == ["Withers", "Sacrum", "Caudal thoracic vertebrae", "LH carpal", "Forehead"]
    assert (len(cow), cow.reference_text, cow.threshold) == (17, "Nose to Forehead", 0.2)


def test_a_preset_is_taken_only_for_exactly_its_keypoints():
    assert matching_preset(["tailbase", "snout", "leftear", "rightear"]).name == "mouse"
    assert matching_preset(["snout", "leftear", "rightear"]) is None
    assert matching_preset(["snout", "nose", "leftear", "rightear"]) is None


@pytest.mark.parametrize(
    ("names", "pairs", "reference", "threshold"),
    [
        ("Nostril Poll RightKnee LeftKnee", "LeftKnee / RightKnee", "Nostril to Poll", 0.2),
        ("mouth ear fl1 fr1 bl2 br2 F", "fl1 / fr1, bl2 / br2", "mouth to ear", 0.2),
        ("nose ear_L ear_R tail", "ear_L / ear_R", "ear_L to ear_R", 0.4),
        ("nose L_Ear R_Ear LFHoof RFHoof", "L_Ear / R_Ear, LFHoof / RFHoof", "nose to L_Ear", 0.2),
        ("1 2 3", "none", "the pose's diagonal", 0.05),
        ("collar corral flank frank", "none", "the pose's diagonal", 0.05),
    ],
)
def test_pairs_and_reference_are_guessed_from_names(names, pairs, reference, threshold):
    skeleton = guess_skeleton("animal", names.split())
    assert (skeleton.pairs_text, skeleton.reference_text, skeleton.threshold) == (pairs, reference, threshold)


def test_mirroring_needs_every_pair():
    assert mirror_order(load_skeleton("mouse")) == (0, 2, 1, 3)
    assert mirror_order(guess_skeleton("a", ["1", "2"])) is None
    assert mirror_order(guess_skeleton("a", ["left_ear", "right_ear", "left_paw"])) is None


@pytest.mark.parametrize("change", [{"pairs": ((1, 2), (2, 3))}, {"reference": (1, 1)}, {"edges": ((1, 9),)}])
def test_a_skeleton_that_contradicts_itself_is_refused(change):
    with pytest.raises(TleapError):
        replace(load_skeleton("mouse"), **change)


def test_a_bad_skeleton_file_is_named(tmp_path):
    (tmp_path / "fly.json").write_text('{"name": "fly"}')
    with pytest.raises(TleapError, match=r"fly\.json.*keypoints"):
        load_skeleton(str(tmp_path / "fly.json"))


def test_a_hind_leg_reads_as_a_hock_but_keeps_its_stored_name():
    cow = load_skeleton("cow")
    changed = {name: title for name, title in zip(cow.names, cow.titles, strict=True) if name != title}
    assert changed == {"LH carpal": "LH hock", "RH carpal": "RH hock"}
    assert cow.find("lh_hock") == cow.find("LH carpal") and "LH hock / RH hock" in cow.pairs_text
