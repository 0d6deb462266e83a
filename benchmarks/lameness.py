"""Lameness on 272 real passes: accuracy on unseen cows, steadiness of the probability, and speed."""

import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.stats import mannwhitneyu

from benchmarks.common import DATA, Run, benchmark
from core.analysis.gait import clean_for_gait, measure_gait
from core.analysis.lameness.classifier import Classifier, trait_table
from core.analysis.lameness.model import forget_model
from core.analysis.lameness.passes import FOLDER
from core.analysis.lameness.results import Estimate
from core.analysis.lameness.screening import screen
from core.analysis.lameness.training import train
from core.analysis.lameness.traits import traits_of
from core.analysis.metrics import UnmeasurableError
from core.analysis.quadruped import quadruped
from core.analysis.settings import GAIT, Settings
from core.analysis.study import Study
from core.analysis.trajectory import Trajectory
from core.exchange.plan import apply_import
from core.exchange.planning import plan_import
from core.exchange.tagging import ScoreColumns, tag_from_table
from core.pose.arrays import Floats
from core.pose.naming import mirror_order
from core.project.project import Project

COWS = DATA / "cow-gait"


def accuracy(run: Run, project: Project) -> Classifier:
    """In five folds grouped by cow, as the mean of five seeds: the same test that users get on their own herd."""
    forget_model(project)
    (project.folder / FOLDER / "passes.json").unlink(missing_ok=True)
    began = time.process_time()
    model = train(project)
    run.report("Measuring and training, processor seconds", time.process_time() - began, most=60)
    run.report("Passes", model.accuracy.passes, least=272)
    run.report("Accuracy, %", 100 * model.accuracy.accuracy.value, least=85)
    for name, own in vars(model.accuracy).items():
        if isinstance(own, Estimate):
            print(f"  {name}: {own.value:.3f} ({own.low:.3f} to {own.high:.3f})")
    for count, probability, lame in model.accuracy.calibration:
        print(f"  of {count} passes at a mean probability of {probability:.0%}, {lame:.0%} are lame")
    return model.classifier


def speed(run: Run, project: Project) -> None:
    (project.folder / FOLDER / "passes.json").unlink()
    for title in ("new", "already measured"):
        began = time.process_time()
        count = len(screen(project).passes)
        seconds = 1000 * (time.process_time() - began) / count
        run.report(f"Screening passes that are {title}, processor seconds a thousand", seconds, most=10)


def without_scores(run: Run, project: Project) -> None:
    forget_model(project)
    passes = screen(project).passes
    lame, sound = ([own.value for own in passes if (own.score != 1) == kind] for kind in (True, False))
    run.report("AUC of unusualness", mannwhitneyu(lame, sound).statistic / len(lame) / len(sound))


def steadiness(run: Run, project: Project, model: Classifier) -> None:
    """On every fourth pass. Other frame rates are read off a spline through the 30 a second that there are."""
    skeleton, study = project.require_skeleton(), Study(project, GAIT)
    tracks = [replace(track.raw, first=0) for video in project.videos()[::4] if (track := study.detail(video).track)]
    body = quadruped(skeleton)

    def probability(track: Trajectory) -> float:
        cleaned = clean_for_gait(track, body, Settings())
        try:
            traits = traits_of(cleaned, body, measure_gait(cleaned, body, Settings()))
        except UnmeasurableError:
            return np.nan
        return float(model.probabilities(trait_table([traits], model.traits))[0])

    def at_rate(fps: float) -> Callable[[Trajectory], Trajectory]:
        def resampled(track: Trajectory) -> Trajectory:
            times: Floats = np.arange(track.times[0], track.times[-1], 1 / fps)
            xy = make_interp_spline(track.times, track.xy)(times)
            none = np.zeros(xy.shape[:2], np.bool_)
            return Trajectory(xy, np.ones(xy.shape[:2]), none, none, times)

        return resampled

    changes: dict[str, Callable[[Trajectory], Trajectory]] = {
        "mirrored": lambda track: replace(track, xy=track.xy[:, mirror_order(skeleton)] * (-1, 1) + (1920, 0)),
        "at a third of the resolution, in whole pixels": lambda track: replace(track, xy=(track.xy / 3).round()),
        **{f"at {fps} frames a second": at_rate(fps) for fps in (15, 25, 60)},
    }
    usual = np.array([probability(track) for track in tracks])
    for title, change in changes.items():
        moves = 100 * np.abs([probability(change(track)) for track in tracks] - usual)
        run.report(f"Change of probability {title}: mean, points", float(np.nanmean(moves)), most=3)
        print(f"  the largest: {np.nanmax(moves):.1f}; not measured: {np.isnan(moves).sum()} of {len(moves)}")


def main() -> None:
    with benchmark(__doc__, 0) as run, run.project() as project:
        if not project.videos():
            apply_import(project, plan_import(project, [COWS / "trajectories.zip"]))
        tag_from_table(project, COWS / "videos_lameness_scores.csv", ScoreColumns("hard_vote", "ID", "Video"))
        model = accuracy(run, project)
        speed(run, project)
        steadiness(run, project, model)
        without_scores(run, project)


if __name__ == "__main__":
    main()
