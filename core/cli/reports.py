"""What `info` prints, as text and as JSON."""

import shlex
import textwrap
from collections.abc import Iterable, Sequence
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table

from core.errors import counted, listing
from core.pose.skeleton import Skeleton
from core.project.facts import project_facts
from core.project.project import Project, video_titles
from core.review.advice import FRAMES, Advice


def skeleton_lines(skeleton: Skeleton) -> list[str]:
    return [
        f"Skeleton: {skeleton.name}, {counted(len(skeleton), 'keypoint')}: {', '.join(skeleton.names)}",
        f"Left/right pairs: {skeleton.pairs_text}",
        f"Reference length: {skeleton.reference_text}; PCK threshold {skeleton.threshold:g}",
    ]


def print_project(project: Project) -> None:
    facts, skeleton = project_facts(project), project.skeleton()
    print(*skeleton_lines(skeleton) if skeleton else ["No skeleton yet: the first import supplies it."], sep="\n")
    print_table(
        ["Video", "Frames", "Labelled", "Predicted", "Split"],
        (
            [title + ("" if video["path"] else " (no video)" if video["trajectory_only"] else " (missing)")]
            + [video[key] for key in ("frames", "labelled_frames", "predicted_frames", "split")]
            for title, video in zip(video_titles(project.videos()).values(), facts["videos"], strict=True)
        ),
    )
    if unfamiliar := [video["name"] for video in facts["videos"] if video["unfamiliar"]]:
        print(f"Unlike anything that the model trained on, so check its poses there: {listing(unfamiliar, 20)}.")
        print("To choose frames of one to label: tleap suggest PROJECT --video NAME --count 10")
    print_table(
        ["Model", "Network", "Seconds", "Validation PCK"],
        (
            [
                model["id"] + (" (current)" if model["id"] == facts["current_model"] else ""),
                model["title"],
                model["seconds"],
                model["validation_pck"],
            ]
            for model in facts["models"]
        ),
    )
    print_table(
        ["Imported predictions", "Videos"],
        (
            [own["title"] + (" (shown)" if own["id"] == facts["shown_model"] else ""), own["videos"]]
            for own in facts["imported_models"]
        ),
    )


def print_advice(advice: Advice, folder: Path) -> None:
    print("What to do next:", textwrap.indent(advice.text, "  "), sep="\n")
    print(f"  To list frames to correct: tleap suggest {shlex.quote(str(folder))} --weak --count {FRAMES}")


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for number, heading in enumerate(headings):
        table.add_column(heading, justify="right" if number else "left", overflow="fold")
    for row in rows:
        table.add_row(
            *("" if cell is None else f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in row)
        )
    if table.row_count:
        Console(markup=False, emoji=False, highlight=False).print(table)
