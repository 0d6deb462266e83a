"""horse-walk under bars: the default model on unseen horses, and the same without context and occluders."""

from benchmarks.common import Run, add, benchmark, errors_of, horses, without_context
from core.evaluation.bar_sets import PAPER_SETS, UNSEEN_SETS
from core.evaluation.scoring import HeldOut
from core.evaluation.statistics import p_text, wilcoxon
from core.jobs import local
from core.pose.models import TrainSettings
from core.pose.splits import Split
from core.project.project import Project

SETS = (*PAPER_SETS, *UNSEEN_SETS)


def measure(run: Run, project: Project) -> None:
    whole, rivals = run.train(project), []
    for model in (
        whole,
        without_context(project, whole),
        run.train(project, TrainSettings(context=False, occluders=False)),
    ):
        default = model is whole
        clean = errors_of(project, model)
        run.report(f"{model.title}: PCKh@0.2", clean.pck(0.2), least=95 if default else None)
        scores = local.evaluate_bars(project, HeldOut(project), model, SETS)
        for bar_set, score in scores.items():
            pck, under = score.errors.pck(0.2), score.errors.pck(0.2, score.under)
            name = f"  {bar_set.title}: {pck:.2f}, under a bar {under:.1f}; lost"
            run.report(name, clean.pck(0.2) - pck, most=2 if default and len(bar_set.parts) == 3 else None)
        rivals.append(scores[PAPER_SETS[-1]].errors)
        if len(rivals) > 1:
            p = wilcoxon(rivals[-2], rivals[-1], 0.2, HeldOut(project).stretches)
            print(f"  Under three bars, against the model above: {p_text(p)}")


def main() -> None:
    with benchmark(__doc__, minutes=10) as run, run.project() as project:
        add(project, horses(range(1, 25)))
        add(project, horses(range(25, 31)), Split.TEST)
        measure(run, project)


if __name__ == "__main__":
    main()
