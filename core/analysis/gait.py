"""Gait traits after Russello et al. 2024: checking a clip, and giving the figures that it supports."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

import numpy as np

from core.analysis.cleaning import CleanedTrajectory, clean
from core.analysis.cycles import HOOVES_SLIDE, GaitCycles, Sweep, hooves_slide, leg_cycles, step_time
from core.analysis.legs import HOOF_SWAPPED, NOT_AN_ANIMAL, faulty_hooves, head_length, swapped_hooves
from core.analysis.metrics import NO_FRAME_RATE, Measurement, Metric, Need, UnmeasurableError, median_metric, withhold
from core.analysis.quadruped import Quadruped
from core.analysis.settings import Settings
from core.analysis.steadying import SteadyWalk
from core.analysis.steps import Steps, back_posture
from core.analysis.trajectory import Trajectory
from core.errors import listing

_LEAST_FPS = 8
_WALKING_STANCE = 0.5
"""Seconds. The settings' times suit stances of this length or more, and shrink in step with shorter ones."""
_FIRST_LOOK = 0.25
"""The time scale at which the rhythm is first sought: it keeps even a mouse's steps."""
_LEAST_PHASE_FRAMES = 2.5
_LEAST_FOLLOWED = 0.7
"""With the ground followed on more of the frames, it is not to blame for a clip without a walk."""
_LEAST_STEPS_IN_A_STRIDE = 1.4
"""There are two. Where left and right are mixed up, each hoof seems to make every step, which gives one."""
SIDES_MIXED_UP = "The left and right hooves do not take turns, so they are probably mixed up. Review them."
GROUND_LOST = "The camera moves and the ground could not be followed, so steps cannot be placed on it."
NOT_SIDE_ON = "The animal is not seen walking from the side for long enough."
SLANTED = "The animal walks towards or away from the camera, so there are no lengths and no back posture."
_SIZE_CHANGES = "The animal's size in the picture changes as the camera moves, so the marked length gives no cm."
TOO_FEW_FRAMES = f"Steps cannot be timed at under {_LEAST_FPS} frames a second."
FEW_CLEAR_STEPS = "Too few clear steps"


def clean_for_gait(track: Trajectory, body: Quadruped, settings: Settings) -> CleanedTrajectory:
    """A window that suits a walking cow would smooth a trot or a mouse's steps away, so it follows the rhythm."""
    cycles = GaitCycles.joined(leg_cycles(clean(track, settings, _FIRST_LOOK), body).values())
    return clean(track, settings, min(cycles.stance_seconds / _WALKING_STANCE, 1) if cycles.regular else 1)


def measure_gait(
    track: CleanedTrajectory,
    body: Quadruped,
    settings: Settings,
    cm_per_pixel: float | None = None,
    camera_moves: bool = False,
    view: Mapping[Need, str] | None = None,
    swapped: Iterable[int] = (),
) -> Measurement:
    """Lengths are across the picture, so a walk at a slant to the camera comes out short.

    Every figure needs plausible legs. All but the stride time and the back's posture also need steady ground.
    `view` has what else the clip lacks, with the reasons. The `swapped` hooves are left out.
    """
    if track.raw.period > 1 / _LEAST_FPS:
        raise UnmeasurableError(TOO_FEW_FRAMES)
    if not track.raw.body_length:
        raise UnmeasurableError(NOT_AN_ANIMAL)
    by_hoof = leg_cycles(track, body)
    try:
        faults = faulty_hooves(track, body, by_hoof) | dict.fromkeys(swapped, HOOF_SWAPPED)
    except UnmeasurableError as error:
        raise UnmeasurableError(f"{error} {GROUND_LOST}" if camera_moves else str(error)) from None
    by_hoof = {hoof: own for hoof, own in by_hoof.items() if hoof not in faults}
    if len(by_hoof) < 2:
        raise UnmeasurableError(SIDES_MIXED_UP)
    cycles, head = GaitCycles.joined(by_hoof.values()), head_length(track, body)
    reasons = [f"'{body.names[hoof]}' {fault}, so its leg is left out." for hoof, fault in faults.items()]
    unmet = {} if track.raw.timed else {Need.FRAME_RATE: NO_FRAME_RATE}
    unmet |= view or {}
    if body.head and not head:
        unmet[Need.HEAD] = "The head is not seen whole, so there are no measures that need its length."
    if cycles.regular and _shorter_phase(cycles) < _LEAST_PHASE_FRAMES * track.raw.period:
        unmet[Need.ENOUGH_FRAMES] = "The steps are too quick to time stances and swings. Film at a higher frame rate."
    points, events = [*by_hoof], {}
    if camera_moves or hooves_slide([own.slip for own in cycles.stances]):
        reasons.insert(0, GROUND_LOST if camera_moves else HOOVES_SLIDE)
        if not (cycles.regular and sum(bool(own.cycles) for own in by_hoof.values()) > 1):
            raise UnmeasurableError(reasons[0])
        every = list(_without_ground(track, body, by_hoof, head))
    else:
        steps = Steps(track, body, settings, cycles, list(by_hoof), head)
        every = [*steps.strides(), *steps.tracking(), *steps.back(), *steps.head(), *steps.symmetry()]
        every.append(Metric("Strides", "", sum(len(leg.strides) for leg in steps.legs.values())))
        points = [leg.point for leg in steps.legs.values()]
        events = {name.capitalize(): [stance.frames for stance in leg.stances] for name, leg in steps.legs.items()}
    stride_time = next(own.value for own in every if own.title == "Stride time")
    if stride_time < _LEAST_STEPS_IN_A_STRIDE * step_time(track, body):
        raise UnmeasurableError(SIDES_MIXED_UP)
    scales = {"hl": 1 / (head or np.nan)} if body.head else {}
    if not head:
        scales["bl"] = 1 / track.raw.body_length
    figures, withheld = withhold(_in_units(every, scales | ({"cm": cm_per_pixel} if cm_per_pixel else {})), unmet)
    withheld += _too_few_steps([own for own in every if np.isnan(own.value)])
    if not figures:
        raise UnmeasurableError(" ".join([*reasons, *withheld]))
    if head:
        figures.append(Metric("Head length", "px", head))
    return Measurement(figures, events, points=(*points, *(body.head or ()), *body.back), reasons=reasons + withheld)


def measure_steadied(
    walk: SteadyWalk, track: CleanedTrajectory, body: Quadruped, settings: Settings, cm_per_pixel: float | None
) -> Measurement:
    """`track` is the walk's own, cleaned. The hooves check the steadying: they must stand still in it."""
    if not walk.used.any():
        raise UnmeasurableError(NOT_SIDE_ON if walk.followed.mean() > _LEAST_FOLLOWED else GROUND_LOST)
    view = {Need.SIDE_VIEW: SLANTED} if walk.slanted else {}
    view |= {} if walk.same_size else {Need.SAME_SIZE: _SIZE_CHANGES}
    return measure_gait(track, body, settings, cm_per_pixel, view=view, swapped=swapped_hooves(track, body))


def _too_few_steps(lacking: list[Metric]) -> list[str]:
    """A title with a comma is of one leg or side, or of a pair."""
    names = [own.title.lower() for own in lacking if "," not in own.title]
    if len(names) < len(lacking):
        names.append("some measures of single legs and of left against right")
    return [f"{FEW_CLEAR_STEPS} for {listing(names, 10)}."] if names else []


def _shorter_phase(cycles: GaitCycles) -> float:
    return min(cycles.stance_seconds, cycles.period - cycles.stance_seconds)


def _in_units(metrics: Iterable[Metric], scales: Mapping[str, float]) -> Iterator[Metric]:
    for metric in metrics:
        if not metric.unit.startswith("px"):
            yield metric
            continue
        for unit, scale in scales.items():
            needs = metric.needs | Need.SIDE_VIEW | {"hl": Need.HEAD, "cm": Need.SAME_SIZE}.get(unit, Need.NOTHING)
            yield replace(metric, unit=unit + metric.unit[2:], value=metric.value * scale, needs=needs)


def _without_ground(
    track: CleanedTrajectory, body: Quadruped, by_hoof: Mapping[int, GaitCycles], head: float
) -> Iterator[Metric]:
    """What the legs' movement beneath the body gives."""
    cycles = [cycle for own in by_hoof.values() for cycle in own.cycles]
    yield median_metric(
        "Stride time", "s", ((a.seconds + b.seconds, range(a.frames.start, b.frames.stop)) for a, b in cycles)
    )

    def forwards(sweep: Sweep, nose: int) -> bool:
        x = track.xy[sweep.frames.start, :, 0]
        return bool(sweep.shift * (x[nose] - np.nanmean(x)) > 0)

    if body.head:
        swings = ({s for cycle in own.cycles for s in cycle if forwards(s, body.head[0])} for own in by_hoof.values())
        yield from back_posture(
            track, body, head, [sorted(s.frames[len(s.frames) // 2] for s in own) for own in swings]
        )
