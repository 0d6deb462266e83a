"""The commands that take a model from one project to another."""

from pathlib import Path
from typing import Annotated

import typer

from core.cli.common import Folder, Force, open_project


def export_model(
    folder: Folder,
    out: Annotated[Path, typer.Argument(help="The file to write. Its name will end in .tleap-model.")],
    model: Annotated[
        str | None, typer.Option("--model", metavar="MODEL", help="Export this model instead of the current one.")
    ] = None,
    force: Force = False,
) -> None:
    """Save the current model as one file, with its skeleton and without pictures, labels or paths."""
    from core.exchange import model_file

    with open_project(folder) as project:
        print(f"Wrote {model_file.export_model(project, out, model, force)}")


def import_model(
    folder: Folder, file: Annotated[Path, typer.Argument(help="A file that `tleap export-model` wrote.")]
) -> None:
    """Add an exported model, and make it current. Keypoints are matched by name."""
    from core.exchange import model_file

    with open_project(folder) as project:
        imported = model_file.import_model(project, file)
    print(f"Model {imported.card.id} is now the current model.", imported.text, sep="\n")
