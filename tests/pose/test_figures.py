from dataclasses import replace

import numpy as np
import pytest

from core.pose.anatomy import outward_limbs
from core.pose.figures import Stance, drawn_figure, plain_figure, posed_figure
from core.pose.naming import guess_skeleton
from core.pose.presets import PRESETS, load_skeleton
from core.pose.skeleton_edits import add_keypoint

COW, MOUSE = load_skeleton("cow"), load_skeleton("mouse")


@pytest.mark.parametrize("name", PRESETS)
def test_a_drawing_is_found_by_aliases_in_any_order(name):
    preset = load_skeleton(name)
    drawn = drawn_figure(preset)
    assert np.isfinite(drawn.xy).all() and all(drawn.anatomy) and drawn.view == preset.view
    theirs = guess_skeleton("theirs", [(*point.aliases, point.name)[0] for point in reversed(preset.keypoints)])
    assert np.array_equal(drawn_figure(theirs).xy, drawn.xy[::-1])


def test_an_added_keypoint_is_not_on_the_drawing_and_another_animal_has_none():
    longer = add_keypoint(MOUSE, "tail tip")
    assert np.isfinite(drawn_figure(longer).xy[:, 0]).tolist() == [True] * 4 + [False]
    assert np.isfinite(plain_figure(longer, drawn_figure(longer).xy).xy).all()
    assert drawn_figure(guess_skeleton("fish", ["nose", "eye", "tail"])) is None
    assert drawn_figure(replace(MOUSE, view="side")) is None


@pytest.mark.parametrize("name", ["cow", "quadruped"])
def test_each_leg_ends_in_its_hoof(name):
    skeleton = load_skeleton(name)
    assert {skeleton.ids[tip] for limb in outward_limbs(skeleton) for tip in limb[-1]} == set(skeleton.groups["Hoof"])


def test_a_cow_that_faces_left_shows_its_left_legs():
    drawn = drawn_figure(COW)
    right, left = (drawn.stance_of(COW, drawn.xy * (way, 1)) for way in (1, -1))
    assert (drawn.near_side(right), drawn.near_side(left)) == ("right", "left")
    assert np.array_equal(drawn.points(COW, left)[COW.find("LH hock")], drawn.xy[COW.find("RH hock")])


def test_the_front_legs_alone_tell_no_direction_but_a_hind_hoof_does():
    drawn = drawn_figure(COW)
    so_far = [np.where(np.arange(17)[:, None] < count, drawn.xy * (-1, 1), np.nan) for count in (0, 6, 7)]
    assert [drawn.stance_of(COW, xy) for xy in so_far] == [None, None, Stance(mirrored=True)]


@pytest.mark.parametrize("degrees", [0, 90, 225])
def test_the_mouse_turns_with_the_animal(degrees):
    drawn = drawn_figure(MOUSE)
    turned = drawn.xy @ (1, 1j) * np.exp(1j * np.radians(degrees))
    assert drawn.stance_of(MOUSE, np.column_stack([turned.real, turned.imag])) == Stance(degrees=degrees)


def test_a_projects_own_pose_has_a_near_side_only_if_it_is_seen_from_the_side():
    xy = np.array([(0.0, 0), (50, 0), (40, 50), (60, 50)])
    horse, fly = (guess_skeleton("x", ["Nose", "Back", f"Left{leg}", f"Right{leg}"]) for leg in ("Hoof", "Wing"))
    assert [posed_figure(own, xy).near_side(Stance()) for own in (horse, fly)] == ["left", None]
