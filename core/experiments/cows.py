"""The cow paper's three experiments. Published figures are from Russello, van der Tol and Kootstra (2022)."""

from math import nan
from pathlib import Path

from core.errors import counted
from core.evaluation.bar_sets import PAPER_SETS
from core.evaluation.occlusion import under_bars
from core.evaluation.pck import PointErrors, ReferenceLengths
from core.experiments.cowalk import CoWalk, Sample
from core.experiments.protocol import FOLDER, ExperimentScale, TestSet, TrainingRun
from core.experiments.results import Experiment, ExperimentResults
from core.formats.charts import ResultTable
from core.pose.models import TrainSettings
from core.project.project import Project

_CLEAN, _THREE, _KNOWN, _UNKNOWN = "No bars", PAPER_SETS[-1].title, "Known animals", "Unknown animals"
_STATIC, _TWO, _FOUR = "LEAP", "T-LEAP, T=2", "T-LEAP, T=4"
_PUBLISHED_GROUPS = {
    "All": (93.8, 87.6),
    "Head": (99.7, 98.0),
    "Spine": (99.2, 84.7),
    "Carpal/tarsal": (92.6, 87.4),
    "Fetlock": (92.0, 88.0),
    "Hoof": (90.0, 84.1),
}
_PUBLISHED_DEPTH_GAINS = {_CLEAN: 1.3, _THREE: 11.7, _KNOWN: 3.7, _UNKNOWN: 9.8}
_CROPS = "Crops come from the labels, as in the paper, with a margin of a fifth of the animal's length at each end."


class OcclusionExperiment(Experiment):
    def results(self) -> ExperimentResults:
        tests, at = self.runs[_STATIC].tests, self.threshold
        errors = {name: {test: run.errors(test, self.lengths) for test in tests} for name, run in self.runs.items()}
        scores = {name: [found.pck(at) for found in row.values()] for name, row in errors.items()}
        published = {_STATIC: [99, nan, nan, nan, 59.4], _TWO: [99, nan, nan, nan, 88.4], _FOUR: [99, *[nan] * 4]}
        barred = list(tests)[1:]
        under = {
            name: [row[test].pck(at, under_bars(row[test], tests[test].bars)) for test in barred]
            for name, row in errors.items()
        }
        chances = {
            f"{a} against {b}": [self.chance(errors[a][test], errors[b][test], at) for test in tests]
            for a, b in ((_TWO, _STATIC), (_FOUR, _STATIC), (_TWO, _FOUR))
        }
        groups = errors[_STATIC][_THREE].groups(self.runs[_STATIC].snapshot.skeleton)
        by_group = {name: [row[_THREE].pck(at, rows) for rows in groups.values()] for name, row in errors.items()}
        tables = [
            ResultTable("pck", f"PCKh@{at:g} by bar set", "Model", list(tests), scores, published),
            ResultTable("under-bars", "Only the points under a bar", "Model", barred, under),
            ResultTable("groups", "By group, under three bars", "Model", list(groups), by_group),
            ResultTable("wilcoxon", "Wilcoxon signed-rank test", "Models", list(tests), chances, chart=None, unit="p"),
        ]
        two, static, four = (errors[name][_THREE] for name in (_TWO, _STATIC, _FOUR))
        findings = [
            self.finding("Bars cost the static model accuracy", "99 against 59.4", errors[_STATIC][_CLEAN], static, at),
            self.finding("Under three bars, two frames beat one", "88.4 against 59.4", two, static, at),
            self.finding("Under three bars, two frames beat four", "p = 0.0005 over all bar sets", two, four, at),
        ]
        return ExperimentResults(tables, findings)


class GeneralisationExperiment(Experiment):
    def results(self) -> ExperimentResults:
        run, at = self.runs[_TWO], self.threshold
        errors = {test: run.errors(test, self.lengths) for test in (_KNOWN, _UNKNOWN)}
        rows = {
            test: [found.pck(at), *(found.pck(at, mask) for mask in found.groups(run.snapshot.skeleton).values())]
            for test, found in errors.items()
        }
        columns = ["All", *errors[_KNOWN].groups(run.snapshot.skeleton)]
        published = {test: [_PUBLISHED_GROUPS.get(c, (nan, nan))[n] for c in columns] for n, test in enumerate(errors)}
        known, unknown = errors.values()
        finding = self.finding("Known animals score above unknown ones", "93.8 against 87.6", known, unknown, at)
        return ExperimentResults(
            [ResultTable("pck", f"PCKh@{at:g} by group", "Test set", columns, rows, published)], [finding]
        )


class DepthExperiment(Experiment):
    def results(self) -> ExperimentResults:
        at = self.threshold
        errors: dict[int, dict[str, PointErrors]] = {4: {}, 3: {}}
        for run in self.runs.values():
            errors[run.settings.depth] |= {test: run.errors(test, self.lengths) for test in run.tests}
        rows = {f"Depth {depth}": [found.pck(at) for found in errors[depth].values()] for depth in (3, 4)}
        published: dict[str, list[float]] = {"Depth 4": [99, 88.4, 93.8, 87.6]}
        findings = [
            self.finding(f"Depth 4 beats depth 3: {test.lower()}", f"by {gain}", errors[4][test], errors[3][test], at)
            for test, gain in _PUBLISHED_DEPTH_GAINS.items()
        ]
        return ExperimentResults(
            [ResultTable("pck", f"PCKh@{at:g} of T-LEAP, T=2", "Model", list(errors[4]), rows, published)], findings
        )


def plan_occlusion(project: Project, size: ExperimentScale) -> Experiment:
    data = CoWalk(project, size)
    train, test = data.thirty()
    tests = {_CLEAN: data.test_set(test)} | {bars.title: data.test_set(test, bars) for bars in PAPER_SETS}
    models = {_STATIC: TrainSettings("leap"), _TWO: TrainSettings("t-leap"), _FOUR: TrainSettings("t-leap", frames=4)}
    runs = {name: data.run(settings, train, tests) for name, settings in models.items()}
    title = "Static against temporal, under bars"
    return _experiment(OcclusionExperiment, "occlusion", title, project, data, runs, [_thirty_note(train, test)])


def plan_generalisation(project: Project, size: ExperimentScale) -> Experiment:
    data = CoWalk(project, size)
    train, tests, note = _ten(data)
    runs = {_TWO: data.run(TrainSettings("t-leap"), train, tests)}
    return _experiment(
        GeneralisationExperiment, "generalisation", "Known against unknown animals", project, data, runs, [note]
    )


def plan_depth(project: Project, size: ExperimentScale) -> Experiment:
    data = CoWalk(project, size)
    (many, test), (few, by_animal, note) = data.thirty(), _ten(data)
    by_bars = {_CLEAN: data.test_set(test), _THREE: data.test_set(test, PAPER_SETS[-1])}
    runs = {
        f"Depth {depth}, {split}": data.run(TrainSettings("t-leap", depth=depth), train, tests)
        for split, train, tests in (("CoWalk-30", many, by_bars), ("CoWalk-10", few, by_animal))
        for depth in (4, 3)
    }
    return _experiment(
        DepthExperiment, "depth", "Depth 3 against depth 4", project, data, runs, [_thirty_note(many, test), note]
    )


def _thirty_note(train: list[Sample], test: list[Sample]) -> str:
    return (
        f"CoWalk-30 split: {len(train):,} random samples to train on and {len(test):,} to test. "
        "SAME ANIMALS IN TRAINING: these scores say nothing of new animals."
    )


def _ten(data: CoWalk) -> tuple[list[Sample], dict[str, TestSet], str]:
    train, known, unknown = data.ten()
    few, others = (counted(len({sample.animal for sample in part}), "animal") for part in (train + known, unknown))
    note = (
        f"CoWalk-10 split: {len(train):,} samples of {few} to train on, and {len(unknown):,} of the other {others} "
        f"as unknown. SAME ANIMALS IN TRAINING for the {len(known):,} samples of known animals."
    )
    return train, {_KNOWN: data.test_set(known), _UNKNOWN: data.test_set(unknown)}, note


def _experiment[E: Experiment](
    kind: type[E], name: str, title: str, project: Project, data: CoWalk, runs: dict[str, TrainingRun], notes: list[str]
) -> E:
    folder: Path = project.folder / FOLDER / name
    lengths = ReferenceLengths(data.skeleton, project.labels())
    return kind(name, title, folder, runs, data.media, lengths, data.skeleton.threshold, [*notes, _CROPS])
