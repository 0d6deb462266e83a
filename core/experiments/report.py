"""Writing an experiment's page, with its tables as CSV and its figures as SVG and PNG."""

from collections.abc import Iterable, Sequence
from html import escape
from math import isfinite
from pathlib import Path

from core.experiments.figures import save_figure
from core.experiments.protocol import Run
from core.experiments.results import Experiment, Table
from core.formats.tables import write_table
from core.project.publishing import publishing

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; max-width: 62em; margin: 2em auto; padding: 0 1em; color: #1c1e22 }
table { border-collapse: collapse; margin: 1em 0 } img { max-width: 100% }
th, td { padding: .3em .8em; border-bottom: 1px solid #ddd; text-align: left; font-variant-numeric: tabular-nums }
"""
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
    page = [f"<h1>{escape(experiment.title)}</h1>", *(f"<p>{escape(note)}</p>" for note in notes)]
    page += ["<h2>Findings</h2>", _table(folder / "findings.csv", _FINDINGS, findings)]
    for table in results.tables:
        page.append(f"<h2>{escape(table.title)}</h2>")
        if table.chart:
            save_figure(table, folder / f"{table.name}.svg", folder / f"{table.name}.png")
            page.append(f'<img src="{table.name}.svg" alt="{escape(table.title)}">')
        page.append(_table(folder / f"{table.name}.csv", (table.corner, *table.columns), _cells(table)))
    page += ["<h2>Runs</h2>", _table(folder / "runs.csv", _RUNS, runs)]
    head = f'<!doctype html><meta charset="utf-8"><title>{escape(experiment.title)}</title><style>{_STYLE}</style>'
    with publishing(folder / "report.html") as draft:
        draft.write_text("\n".join([head, *page]), "utf-8")
    return folder / "report.html"


def _scaled_down(run: Run) -> str:
    settings = run.settings
    changes = {
        f"the networks have {settings.width:g} of the published width": settings.width != 1,
        "the schedule is not of the published length (see Runs)": settings.schedule != 1,
        "the learning rate is held until the last fifth of the run": "leap" in settings.model
        and not settings.as_published,
    }
    made = [text for text, holds in changes.items() if holds]
    return f"Not as published: {'; '.join(made)}." if made else "Networks, recipe and schedule are as published."


def _facts(run: Run) -> tuple[str, ...]:
    card = run.model()
    assert card is not None
    steps = str(card.steps), str(run.settings.published_steps(run.samples))
    return run.settings.title, str(run.samples), *steps, f"{card.seconds / 60:.1f}", card.device


def _cells(table: Table) -> list[tuple[str, ...]]:
    rows = table.rows | {f"Published: {name}": row for name, row in table.published.items()}
    style = ".2g" if table.unit == "p" else ".1f"
    return [(name, *(format(value, style) if isfinite(value) else "" for value in row)) for name, row in rows.items()]


def _table(path: Path, header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Writes the CSV file, and returns the table as HTML."""
    with publishing(path) as draft:
        write_table(draft, header, rows)
    return f"<table>{_row('th', header)}{''.join(_row('td', row) for row in rows)}</table>"


def _row(tag: str, cells: Iterable[str]) -> str:
    return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"
