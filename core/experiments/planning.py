"""From an experiment's name to its plan for a project."""

from core.errors import TleapError
from core.experiments.cows import plan_depth, plan_generalisation, plan_occlusion
from core.experiments.mice import plan_ablations
from core.experiments.names import EXPERIMENTS
from core.experiments.protocol import ExperimentScale
from core.experiments.results import Experiment
from core.project.project import Project

_PLANS = dict(zip(EXPERIMENTS, (plan_occlusion, plan_generalisation, plan_depth, plan_ablations), strict=True))


def plan_experiment(project: Project, name: str, size: ExperimentScale) -> Experiment:
    """Reads the project and changes nothing in it."""
    plan = _PLANS.get(name.casefold().replace("z", "s"))
    if plan is None:
        raise TleapError(f"There is no experiment called '{name}'. Choose: {', '.join(EXPERIMENTS)}.")
    experiment = plan(project, size)
    if not experiment.lengths.median > 0:
        raise TleapError(f"{project.folder}: PCK needs a length, and no pose has two separate points.")
    return experiment
