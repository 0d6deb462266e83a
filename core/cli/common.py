"""What every command takes."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from core.project.project import Project

Folder = Annotated[Path, typer.Argument(metavar="PROJECT", help="The project's folder.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON instead of text.")]
Force = Annotated[bool, typer.Option("--force", "--overwrite", help="Replace a file that this project did not write.")]


def open_project(folder: Path) -> "Project":
    from core.project.project import Project

    return Project(folder)
