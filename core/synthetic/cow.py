"""A walking cow as geometry. Lengths are in head lengths; x runs along her path and y up from the ground."""

import math
from dataclasses import dataclass

import numpy as np

from core.pose.arrays import Floats

LEGS = ("LF", "RF", "LH", "RH")
_PHASES = {"LH": 0.0, "LF": 0.75, "RH": 0.5, "RF": 0.25}
"""In a walk each fore hoof lands a quarter of a stride after the hind hoof on its side."""
_PASTERN = 0.24


@dataclass(frozen=True)
class Gait:
    stride: float
    period: float
    """Seconds for one stride."""
    stance: float
    """The share of a stride that a hoof is on the ground."""
    lift: float
    arch: float
    """How far the middle of the back rises, as in a lame cow."""
    head_height: float
    head_bob: float
    length: float
    """From withers to sacrum."""

    @staticmethod
    def random(rng: np.random.Generator) -> "Gait":
        lame = rng.random() < 0.35
        return Gait(
            stride=rng.uniform(2.1, 2.4) if lame else rng.uniform(2.4, 2.8),
            period=rng.uniform(1.05, 1.3),
            stance=rng.uniform(0.6, 0.67),
            lift=rng.uniform(0.2, 0.32),
            arch=rng.uniform(0.12, 0.22) if lame else rng.uniform(-0.06, 0.03),
            head_height=rng.uniform(2.2, 2.85),
            head_bob=rng.uniform(0.1, 0.18) if lame else rng.uniform(0.02, 0.06),
            length=rng.uniform(2.15, 2.45),
        )

    @property
    def speed(self) -> float:
        return self.stride / self.period


def joints(gait: Gait, seconds: float) -> dict[str, Floats]:
    """The 17 keypoints under the cow preset's names, and each leg's top. The body's middle is at x = 0."""
    cycle = seconds / gait.period
    sway = 0.025 * math.sin(4 * math.pi * cycle)
    half = gait.length / 2
    head = gait.head_height + gait.head_bob * math.sin(2 * math.pi * cycle)
    droop = 0.85 + 0.5 * (2.85 - head)
    points = {
        "Withers": (half, 2.68 + sway),
        "Caudal thoracic vertebrae": (0.1, 2.68 + gait.arch),
        "Sacrum": (-half, 2.74 - sway),
        "Forehead": (half + 1.2, head),
        "Nose": (half + 1.2 + math.cos(droop), head - math.sin(droop)),
    }
    found = {name: np.array(point) for name, point in points.items()}
    for leg in LEGS:
        found |= _leg(gait, leg, (cycle + _PHASES[leg]) % 1)
    return found


def contacts(gait: Gait, leg: str, start: float, stop: float) -> list[tuple[float, float]]:
    """When a hoof lands and lifts, in seconds, for the stances that lie between two times."""
    landings = (np.arange(math.floor(start / gait.period), stop / gait.period + 1) - _PHASES[leg]) * gait.period
    every = ((time, time + gait.stance * gait.period) for time in landings.tolist())
    return [(landed, lifted) for landed, lifted in every if start < landed and lifted < stop]


def _leg(gait: Gait, leg: str, phase: float) -> dict[str, Floats]:
    fore = leg[1] == "F"
    top = np.array([gait.length / 2, 1.75] if fore else [-gait.length / 2 - 0.05, 1.95])
    swing = max(phase - gait.stance, 0) / (1 - gait.stance)
    raised = math.sin(math.pi * swing)
    # On the ground a hoof moves back exactly as fast as the body goes forward, so it stands still.
    ahead = gait.stride * (gait.stance / 2 - phase + (1 - math.cos(math.pi * swing)) / 2)
    hoof = np.array([top[0] + ahead, 0.05 + gait.lift * raised])
    tilt = -0.3 - 0.35 * ahead + 1.3 * raised
    fetlock = hoof + _PASTERN * np.array([math.sin(tilt), math.cos(tilt)])
    knee_offset = (0.02 + 0.36 * raised, 0.05 * raised) if fore else (-0.3 - 0.08 * raised, 0.08 * raised)
    knee = top + 0.6 * (fetlock - top) + knee_offset
    return {f"{leg} hoof": hoof, f"{leg} fetlock": fetlock, f"{leg} carpal": knee, f"{leg} top": top}
