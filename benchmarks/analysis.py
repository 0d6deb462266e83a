"""Gait on synthetic cows and on 272 real trajectories; distance on synthetic paths."""

import csv
from collections.abc import Callable

import numpy as np
from scipy.stats import mannwhitneyu

from benchmarks.common import DATA, Run, benchmark, timed_command
from core.analysis.cleaning import CleanedTrajectory, clean
from core.analysis.footfalls import StanceLimits, footfalls
from core.analysis.gait import measure_gait
from core.analysis.open_field import measure_open_field
from core.analysis.quadruped import quadruped
from core.analysis.settings import Settings
from core.analysis.trajectory import Trajectory
from core.exchange.plan import apply_import
from core.exchange.planning import plan_import
from core.pose.arrays import Floats
from core.pose.presets import load_skeleton
from core.pose.scene import Scene
from core.synthetic.cow import LEGS, Gait, contacts
from core.synthetic.walks import HEAD_PIXELS, trajectory

REFERENCE = {"stride_length_hl": (2.89, 2.81), "stance_time_s": (18.5, 20), "swing_time_s": (8.75, 8.75)}
"""Medians of normal and of lame cows by a separate implementation of the paper, in head lengths and frames."""
_MOUSE = np.array([(40, 0), (22, -9), (22, 9), (-28, 0)], float)
"""Facing right, with the middle between its head and its tail base at 0."""


def cleaned(xy: Floats, times: Floats) -> CleanedTrajectory:
    none = np.zeros(xy.shape[:2], np.bool_)
    return clean(Trajectory(xy, np.ones(xy.shape[:2]), none, none, times), Settings())


def synthetic_cows(run: Run) -> None:
    """100 cows at 25 frames a second, both ways, with a pixel of jitter."""
    cow, rng, times = load_skeleton("cow"), np.random.default_rng(0), np.arange(150) / 25
    misses, strides = [], []
    for number in range(100):
        gait = Gait.random(rng)
        track = cleaned(trajectory(gait, times, number % 2 == 0) + rng.normal(0, 1, (len(times), 17, 2)), times)
        strides.append(measure_gait(track, quadruped(cow), Settings()).figures[0].value / gait.stride)
        for leg in LEGS:
            hoof = cow.position(f"{leg} hoof")
            stances = footfalls(track.xy[:, hoof], track.seen(hoof), times, HEAD_PIXELS, StanceLimits(0.33))[0]
            found = np.array([(own.landed, own.lifted) for own in stances])
            misses += [
                np.nanmin(np.abs(found - true), axis=0) * 25 for true in contacts(gait, leg, 0.3, times[-1] - 0.3)
            ]
    run.report(
        f"Synthetic cows: of {2 * len(misses)} footfalls, % within a frame",
        100 * np.mean(np.array(misses) <= 1),
        least=100,
    )
    run.report("The worst, frames", np.max(misses), most=1)
    run.report("The worst stride length, % off", 100 * np.abs(np.array(strides) - 1).max(), most=2)


def synthetic_paths(run: Run) -> None:
    """Ten minutes at 30 frames a second, with a pixel of jitter on a mouse of 68."""
    rng, times = np.random.default_rng(0), np.arange(18_000) / 30
    paths: dict[str, Callable[[Floats], np.ndarray]] = {
        "circles": lambda t: 150 * np.exp(0.6j * t),
        "to and fro": lambda t: 200 * np.sin(0.7 * t) + 0j,
        "wandering": lambda t: (
            170 * np.sin(0.43 * t) + 40 * np.sin(1.9 * t) + 1j * (170 * np.sin(0.31 * t) + 40 * np.cos(1.3 * t))
        ),
        "stop and go": lambda t: 150 * np.exp(0.5j * (t + np.sin(t))),
        "still": lambda t: 0j * t,
    }
    for name, path in paths.items():
        centre = path(times)
        xy = np.stack([centre.real, centre.imag], 1)[:, None] + _MOUSE + rng.normal(300, 1, (len(times), 4, 2))
        found = measure_open_field(cleaned(xy, times), load_skeleton("mouse"), Settings(), Scene()).figures[0].value
        if true := np.abs(np.diff(centre)).sum():
            run.report(f"Distance, {name}, % off", 100 * abs(found / true - 1), most=2)
        else:
            run.report("Distance of a still mouse, body lengths", found / 68, most=0.2)


def real_cows(run: Run) -> None:
    with run.project() as project:
        apply_import(
            project, plan_import(project, [DATA / "cow-gait" / "trajectories.zip", *(DATA / "cow-gait").glob("*.csv")])
        )
    run.report(
        "272 real cows: seconds for the command",
        timed_command("analyze", "gait", project.folder, run.folder / "gait.csv").seconds,
        most=10,
    )
    rows = [
        row for row in csv.DictReader((run.folder / "gait.csv").read_text("utf-8").splitlines()) if not row["reason"]
    ]
    run.report("Measured", len(rows), least=272)

    def classes(column: str) -> list[list[float]]:
        return [
            [float(row[column]) for row in rows if (row["hard_vote"] != "1") == lame and row[column]]
            for lame in (False, True)
        ]

    for column, expected in REFERENCE.items():
        for title, values, reference in zip(("normal", "lame"), classes(column), expected, strict=True):
            scale, slack = (30, 1) if column.endswith("_s") else (1, 0.03 * reference)
            run.report(
                f"Median {column.rpartition('_')[0]}, {title}",
                scale * float(np.median(values)),
                reference - slack,
                reference + slack,
            )
    normal, lame = classes("back_posture")
    run.report("AUC of back posture", mannwhitneyu(lame, normal).statistic / len(lame) / len(normal), least=0.78)


def main() -> None:
    with benchmark(__doc__, 0) as run:
        synthetic_cows(run)
        synthetic_paths(run)
        real_cows(run)


if __name__ == "__main__":
    main()
