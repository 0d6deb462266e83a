"""The command that measures gait, an open field or social behaviour."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from core.cli.common import Folder, Force, open_project
from core.errors import TleapError, counted, listing

if TYPE_CHECKING:
    from core.pose.scene import Scene


class Kind(StrEnum):
    GAIT = "gait"
    OPEN_FIELD = "open-field"
    SOCIAL = "social"


def _option(text: str, metavar: str | None = None) -> Any:
    return typer.Option(help=text, metavar=metavar)


def analyze(
    kind: Annotated[Kind, typer.Argument(case_sensitive=False)],
    folder: Folder,
    out: Annotated[Path, typer.Argument(help="The CSV file to write, with a row for each animal, pass or pair.")],
    cutoff: Annotated[float | None, _option("Drop predicted points with less confidence. Default 0.3.")] = None,
    outlier: Annotated[float | None, _option("Drop jumps of more body lengths than this. Default 0.1.")] = None,
    gap: Annotated[float | None, _option("Fill gaps up to this long. Default 0.25.", "SECONDS")] = None,
    smoothing: Annotated[float | None, _option("Smooth over this long. Default 0.33.", "SECONDS")] = None,
    fps: Annotated[float | None, _option("The frame rate, for files that state none.")] = None,
    animal: Annotated[str | None, _option("Only this animal, by its name or its number from 1.")] = None,
    shortest_stance: Annotated[
        float | None, _option("Gait: a hoof stands at least this long. Default 0.33.", "SECONDS")
    ] = None,
    still_speed: Annotated[
        float | None, _option("Immobile below this many body lengths a second. Default 0.25.")
    ] = None,
    still: Annotated[float | None, _option("Immobile for at least this long. Default 1.", "SECONDS")] = None,
    duration: Annotated[float | None, _option("Open field, social: measure only this long.", "SECONDS")] = None,
    point: Annotated[
        str | None, _option("Open field: follow this keypoint instead of the body's centre.", "KEYPOINT")
    ] = None,
    contact: Annotated[float | None, _option("Social: contact is within this many body lengths. Default 0.25.")] = None,
    following: Annotated[
        float | None, _option("Social: following is within this many body lengths. Default 2.5.")
    ] = None,
    bin_: Annotated[
        float | None, typer.Option("--bin", metavar="SECONDS", help="The length of a time bin. Default 60.")
    ] = None,
    bins: Annotated[Path | None, _option("Open field, social: also write a row for each time bin.", "FILE")] = None,
    length: Annotated[str | None, _option("Two points in pixels, and the cm between them.", "X,Y,X,Y,CM")] = None,
    arena: Annotated[str | None, _option("The four corners of the arena's floor, in pixels.", "X,Y,...")] = None,
    size: Annotated[str | None, _option("The arena's width and depth in cm.", "40x40")] = None,
    zone: Annotated[list[str] | None, _option("A zone and its corners. May be repeated.", "NAME=X,Y,...")] = None,
    videos: Annotated[
        list[str] | None, typer.Option("--video", metavar="NAME", help="Only this video. May be repeated.")
    ] = None,
    model: Annotated[str | None, _option("Use this model's predictions.", "MODEL")] = None,
    predict: Annotated[bool, _option("First predict what the model has not done yet.")] = True,
    save: Annotated[bool, typer.Option("--save", help="Keep these settings, arena and zones in the project.")] = False,
    overwrite: Force = False,
) -> None:
    """Measure every video. What you leave out is as set in the window."""
    from dataclasses import replace
    from functools import partial

    from core.analysis.settings import USUAL_FPS, load_settings, save_settings
    from core.analysis.study import Study
    from core.analysis.table import summary
    from core.analysis.trajectory import TLEAP_RATE
    from core.exchange.destination import check_file
    from core.exchange.lookup import known_videos
    from core.jobs import local
    from core.jobs.console import progress, say

    given = {"cutoff": cutoff, "outlier": outlier, "gap_s": gap, "smoothing_s": smoothing, "fps": fps, "animal": animal}
    given |= {"shortest_stance_s": shortest_stance, "still_speed": still_speed, "still_s": still, "bin_s": bin_}
    given |= {"duration_s": duration, "point": point, "contact": contact, "following": following}
    changes: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    if bins and kind == Kind.GAIT:
        raise TleapError("--bins is for open-field and social.")
    if bins and bins.resolve() == out.resolve():
        raise TleapError(f"{bins}: --bins needs a file of its own.")
    with open_project(folder) as project, progress(warnings=False) as show:
        outputs = {path: by_bin for path, by_bin in ((out, False), (bins, True)) if path}
        for path in outputs:
            check_file(project, path, overwrite)
        study = Study(project, kind.value, replace(load_settings(project), **changes), model)
        chosen = known_videos(project, videos) if videos else project.videos()
        shaped = partial(_scene, length=length, arena=arena, size=size, zones=zone or [])
        scenes = {video.id: shaped(project.scene(video.id)) for video in chosen}
        for failure in local.predict_for_study(project, study, chosen, show.event) if predict else []:
            say(f"Warning: {failure}")
        rows = study.rows(chosen, show.status, lambda video: scenes[video.id])
        for path, by_bin in outputs.items():
            study.write(path, rows, by_bin, overwrite)
        if save:
            save_settings(project, study.settings)
            project.put_scenes("Set the arena and the scale", scenes)
    if count := len({row.video.id for row in rows if row.time_from == TLEAP_RATE}):
        taken = f"{counted(count, 'T-LEAP file')} taken at the method's {USUAL_FPS:g} frames a second"
        say(f"Note: {taken}; --fps sets another rate.")
    alike: dict[tuple[bool, str], list[str]] = {}
    for row in (row for row in rows if row.reason):
        alike.setdefault((bool(row.figures), f"{row.reason} {row.advice}".strip()), []).append(row.title)
    for (partly, reason), titles in sorted(alike.items()):
        say(f"{'Measured in part' if partly else 'Not measured'}: {listing(titles, 3)}: {reason}")
    print(f"Measured {summary(rows)}, and wrote {out}")


def _scene(scene: "Scene", length: str | None, arena: str | None, size: str | None, zones: list[str]) -> "Scene":
    from dataclasses import replace

    from core.pose.scene import Arena, Ruler, Zone

    if length:
        x1, y1, x2, y2, cm = _numbers("--length", length, 5)
        scene = replace(scene, ruler=Ruler(((x1, y1), (x2, y2)), cm))
    if arena:
        corners = _corners("--arena", arena)
        scene = replace(scene, arena=replace(scene.arena, corners=corners) if scene.arena else Arena(corners))
    if size:
        if scene.arena is None:
            raise TleapError("--size needs an arena: give --arena, or draw one in the window.")
        width, depth = _numbers("--size", size.casefold().replace("x", ","), 2)
        scene = replace(scene, arena=replace(scene.arena, cm=(width, depth)))
    for name, _, corners_text in (text.rpartition("=") for text in zones):
        others = (own for own in scene.zones if own.name != name.strip())
        scene = replace(scene, zones=(*others, Zone(name.strip(), _corners("--zone", corners_text))))
    return scene


def _corners(option: str, text: str) -> tuple[tuple[float, float], ...]:
    values = _numbers(option, text, None)
    return tuple(zip(values[::2], values[1::2], strict=True))


def _numbers(option: str, text: str, count: int | None) -> list[float]:
    """Without `count`, any even number of them."""
    try:
        values = [float(word) for word in text.replace(",", " ").replace(";", " ").split()]
    except ValueError:
        values = []
    if not values or (len(values) != count if count else len(values) % 2):
        raise TleapError(f"{option} {text}: write {count or 'pairs of'} numbers with commas between them.")
    return values
