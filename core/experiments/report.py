"""Writing an experiment's page, with its tables as CSV and its figures as SVG and PNG."""

from collections.abc import Sequence
from pathlib import Path

from core.experiments.protocol import TrainingRun
from core.experiments.results import Experiment
from core.formats import page
from core.formats.charts import draw_chart
from core.formats.tables import write_table
from core.pose.networks import PUBLISHED
from core.project.atomic_write import atomic_write

_FINDINGS = ("The paper's finding", "Published", "Here", "Verdict")
_RUNS = ("Run", "Network", "Samples", "Steps", "Published steps", "Minutes", "Device")
_CAUTION = (
    "Each network was trained once. The tests compare frames, so they do not cover the luck of one training "
    "run, and frames of one video are not independent. Published figures are for the paper's own test set."
)


def write_report(experiment: Experiment) -> Path:
    """Returns the page. An earlier report of this experiment is replaced."""
    results, folder = experiment.results(), experiment.folder
    folder.mkdir(parents=True, exist_ok=True)
    findings = [(found.claim, found.published, found.measured, found.verdict) for found in results.findings]
    runs = [(name, *_facts(run)) for name, run in experiment.runs.items()]
    notes = [*experiment.notes, _scaled_down(next(iter(experiment.runs.values()))), _CAUTION]
    pieces = [page.text("p", note) for note in notes]
    pieces += [page.text("h2", "Findings"), _table(folder / "findings.csv", _FINDINGS, findings)]
    for table in results.tables:
        pieces.append(page.text("h2", table.title))
        if table.chart:
            drawings = {"svg": draw_chart(table, "svg"), "png": draw_chart(table, "png")}
            for kind, drawing in drawings.items():
                with atomic_write(folder / f"{table.name}.{kind}") as draft:
                    draft.write_bytes(drawing)
            pieces.append(page.picture(drawings["svg"], "svg+xml", table.title))
        pieces.append(_table(folder / f"{table.name}.csv", (table.corner, *table.columns), table.cells()))
    pieces += [page.text("h2", "Runs"), _table(folder / "runs.csv", _RUNS, runs)]
    with atomic_write(folder / "report.html") as draft:
        draft.write_text(page.document(experiment.title, pieces), "utf-8")
    return folder / "report.html"


def _scaled_down(run: TrainingRun) -> str:
    settings = run.settings
    changes = {
        f"the networks have {settings.channel_share:g} of the published width": settings.channel_share != 1,
        "the schedule is not of the published length (see Runs)": settings.schedule != 1,
        "the learning rate is held until the last fifth of the run": settings.held_rate,
        "they learn from patches, by our own recipe": not settings.as_published,
    }
    made = [text for text, holds in changes.items() if holds]
    return f"Not as published: {'; '.join(made)}." if made else "Networks, recipe and schedule are as published."


def _facts(run: TrainingRun) -> tuple[str, ...]:
    card = run.model()
    assert card is not None
    steps = str(card.steps), str(PUBLISHED[run.settings.model].usual_steps(run.samples))
    return run.settings.title, str(run.samples), *steps, f"{card.seconds / 60:.1f}", card.device


def _table(path: Path, header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Writes the CSV file, and returns the table as HTML."""
    with atomic_write(path) as draft:
        write_table(draft, header, rows)
    return page.table(header, rows)
