"""The numbers by which a pass is judged. None tells left from right, so a mirrored pass has the same.

A trait is left out where the skeleton lacks its keypoints, or they are not seen. Swing times, and left against right
in stance time or a joint's movement, are no traits: they change with the frame rate by about half of the herd's spread.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from core.analysis.cleaning import CleanedTrajectory
from core.analysis.lameness.strides import SAMPLES, Strides, known_median
from core.analysis.legs import back_line
from core.analysis.metrics import Measurement
from core.analysis.quadruped import Quadruped
from core.pose.arrays import Floats

VERSION = 2
"""Raise it when a trait changes its meaning: stored traits and models are then worked out anew."""


class Reading(NamedTuple):
    value: float
    first: int
    last: int
    """The video's frames of the stride that is nearest to the value."""


Traits = Iterator[tuple[str, Reading]]


def traits_of(track: CleanedTrajectory, body: Quadruped, measures: Measurement) -> dict[str, Reading]:
    """`track` is in steady coordinates, and `measures` are the gait study's of it."""
    strides = Strides(track, body, measures)
    pairs = [pair for pair in body.hooves if set(pair) <= set(measures.points)]
    every = [
        *_back(strides, back_line(track, body)),
        *(_head(strides, *body.head) if body.head else ()),
        *_legs(strides, body, pairs),
        *_footfalls(strides, measures, track.raw.body_length),
    ]
    return {name: reading for name, reading in every if np.isfinite(reading.value)}


def _usual(strides: Strides, values: Floats) -> Reading:
    """The median of one value for each stride."""
    value = float(known_median(values, axis=0))
    frames = strides.frames[int(np.nan_to_num(np.abs(values - value), nan=np.inf).argmin())]
    return Reading(value, frames[0], frames[-1])


def _unevenness(strides: Strides, differences: Floats) -> Reading:
    """The sign goes after the median, so that chance differences cancel and a limp does not."""
    usual = _usual(strides, differences)
    return usual._replace(value=abs(usual.value))


def _waves(heights: Floats) -> Floats:
    """(2, strides): the rise and fall, in percent, that comes once and twice a stride. A limp brings the first."""
    phase = 2 * np.pi * np.arange(SAMPLES) / SAMPLES
    terms = np.stack([phase**0, phase, np.cos(phase), np.cos(2 * phase), np.sin(phase), np.sin(2 * phase)], axis=1)
    parts = np.linalg.pinv(terms) @ heights.T
    return np.asarray(200 * np.hypot(parts[2:4], parts[4:]))


def _direction(strides: Strides, start: int, end: int) -> np.ndarray:
    """(strides, SAMPLES), as complex numbers."""
    return strides.x[..., end] - strides.x[..., start] + 1j * (strides.y[..., end] - strides.y[..., start])


def _bend(strides: Strides, first: int, middle: int, last: int) -> Floats:
    """In degrees, clockwise for a cow that walks to the right."""
    return np.angle(_direction(strides, first, middle) * _direction(strides, middle, last).conj(), deg=True)


def _back(strides: Strides, line: tuple[int, int, int] | None) -> Traits:
    if line:
        arch = _bend(strides, *sorted(line, key=strides.lead.__getitem__))
        yield "back_arch", _usual(strides, arch.mean(axis=1))
        yield "back_least_arch", _usual(strides, arch.min(axis=1))
        yield "back_movement", _usual(strides, arch.std(axis=1))
    if not strides.back:
        return
    along = _direction(strides, *strides.back)
    yield "back_slope", _usual(strides, np.angle(along, deg=True).mean(axis=1))
    yield "back_length", _usual(strides, 100 * np.abs(along).mean(axis=1))
    for name, point in zip(("pelvis", "withers"), strides.back, strict=True):
        once, twice = _waves(strides.y[..., point])
        yield f"{name}_bob", _usual(strides, once)
        yield f"{name}_bounce", _usual(strides, twice)


def _head(strides: Strides, nose: int, poll: int) -> Traits:
    point, name = (poll, "head") if np.isfinite(strides.lead[poll]) else (nose, "nose")
    once, twice = _waves(strides.y[..., point])
    yield "head_bob", _usual(strides, once)
    yield "head_bounce", _usual(strides, twice)
    yield f"{name}_height", _usual(strides, 100 * strides.y[..., point].mean(axis=1))
    yield "head_pitch", _usual(strides, np.angle(_direction(strides, poll, nose), deg=True).mean(axis=1))


def _legs(strides: Strides, body: Quadruped, pairs: Sequence[tuple[int, int]]) -> Traits:
    uneven: dict[str, list[Reading]] = {"step_length_unevenness": [], "step_time_unevenness": []}
    for pair in (own for own in pairs if np.isfinite(strides.lead[list(own)]).all()):
        end = "fore" if strides.lead[list(pair)].mean() > np.nanmean(strides.lead[body.feet]) else "hind"
        gap = strides.x[..., pair[0]] - strides.x[..., pair[1]]
        left, right = gap.max(axis=1), -gap.min(axis=1)
        following = np.roll(gap, -1, axis=1)
        # The share of the stride in which the left hoof leads, with each crossing placed between its samples.
        leads = ((gap.clip(0) + following.clip(0)) / (np.abs(gap) + np.abs(following) + 1e-9)).mean(axis=1)
        differences = (200 * (left - right) / (left + right + 1e-9), 400 * (leads - 0.5))
        for name, own in zip(uneven, differences, strict=True):
            uneven[name].append(_unevenness(strides, own))
        sides = {"lift": 100 * np.ptp(strides.y[..., list(pair)], axis=1)}
        if strides.back:
            top = strides.back[1] if end == "fore" else strides.back[0]
            reach = 100 * (strides.x[..., list(pair)] - strides.x[..., [top]])
            sides |= {"protraction": reach.max(axis=1), "retraction": -reach.min(axis=1)}
        joints = [[own for own in _joints_above(body, hoof) if np.isfinite(strides.lead[own])] for hoof in pair]
        if all(len(own) > 2 for own in joints):
            sides["fetlock_flexion"] = np.stack([_bend(strides, *own[:3]).std(axis=1) for own in joints], axis=1)
        if len(joints[0]) == len(joints[1]) > 1:
            cannons = [np.angle(-1j * _direction(strides, *own[:3][-2:]), deg=True) for own in joints]
            name = "cannon_swing" if len(joints[0]) > 2 else "lower_leg_swing"
            sides[name] = np.stack([np.ptp(own, axis=1) for own in cannons], axis=1)
        for name, both in sides.items():
            yield f"{end}_{name}", _usual(strides, both.mean(axis=1))
    for name, readings in uneven.items():
        if known := [own for own in readings if np.isfinite(own.value)]:
            yield name, max(known)


def _joints_above(body: Quadruped, hoof: int) -> list[int]:
    """The hoof, and its leg's own points from there up."""
    joints = [hoof]
    while above := [a + b - joints[-1] for a, b in body.bones if joints[-1] in (a, b) and not {a, b} <= set(joints)]:
        joints.append(above[0])
    return joints


def _footfalls(strides: Strides, measures: Measurement, body_length: float) -> Traits:
    """From the gait study's own figures, whose lengths are in head lengths or else in body lengths."""
    figures, middle = {own.column: own for own in measures.figures}, strides.frames[len(strides.frames) // 2]

    def reading(column: str, scale: float = 1.0) -> Reading:
        own = figures.get(column)
        frames = (own and own.frames) or middle
        return Reading(own.value * scale if own else np.nan, frames[0], frames[-1])

    head = figures.get("head_length_px")
    unit, heights = ("hl", head.value / strides.height) if head else ("bl", body_length / strides.height)
    yield "stride_length", reading(f"stride_length_{unit}", 100 * heights)
    yield "speed", reading(f"speed_{unit}_per_s", heights)
    yield "stance_time", reading("stance_time_s")
    sides = [reading(f"tracking_distance_{side}_{unit}", 100 * heights) for side in ("left", "right")]
    if known := [own for own in sides if np.isfinite(own.value)]:
        yield "tracking", max(known)
    yield "tracking_unevenness", sides[0]._replace(value=abs(sides[0].value - sides[1].value))
