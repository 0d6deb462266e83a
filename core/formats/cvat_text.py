"""The pieces of CVAT XML 1.1, as text. Building a million elements first would take several times as long."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from xml.sax import saxutils

import numpy as np

from core.formats.cvat_meta import Task
from core.pose.arrays import Floats

_ILLEGAL = dict.fromkeys({*range(32), 0xFFFE, 0xFFFF} - {9, 10, 13})
"""XML 1.0 cannot hold these characters at all."""


def label_name(text: str) -> str:
    """As it comes back from the XML."""
    return text.translate(_ILLEGAL).strip()


@lru_cache(maxsize=4096)
def _quoted(text: str) -> str:
    return saxutils.quoteattr(text.translate(_ILLEGAL))


def _escaped(text: str) -> str:
    return saxutils.escape(text.translate(_ILLEGAL))


def write_document(path: Path, task: Task, labels: str, pieces: Iterable[str]) -> None:
    """`labels` are the definitions, and `pieces` the images and tracks."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8") as file:
        file.write('<?xml version="1.0" encoding="utf-8"?>\n<annotations>\n<version>1.1</version>\n')
        file.write(_meta(task, labels))
        file.writelines(pieces)
        file.write("</annotations>\n")


def element(tag: str, properties: Mapping[str, object], inner: str = "") -> str:
    return f"{start_tag(tag, properties)}{inner}</{tag}>\n"


def start_tag(tag: str, properties: Mapping[str, object]) -> str:
    """A property that is None is left out, and flags become 1 or 0."""
    text = "".join(
        f" {name}={_quoted(value)}" if isinstance(value, str) else f' {name}="{value + 0}"'  # type: ignore[operator]
        for name, value in properties.items()
        if value is not None
    )
    return f"<{tag}{text}>\n"


def child_point(
    name: str, x: float, y: float, outside: bool, occluded: bool, keyframe: bool, inner: str = "", frame: object = None
) -> str:
    """CVAT takes a point's frame from its skeleton. Datumaro, which knows no skeletons, needs it on each."""
    own = "" if frame is None else f' frame="{frame}"'
    return (
        f'<points label={_quoted(name)}{own} keyframe="{keyframe:d}" outside="{outside:d}" occluded="{occluded:d}" '
        f'points="{x},{y}">{inner}</points>\n'
    )


def coordinates(flat: Sequence[float]) -> str:
    return ";".join(f"{x},{y}" for x, y in zip(flat[::2], flat[1::2], strict=True))


def attributes(values: Mapping[str, object]) -> str:
    texts = ((name, str(value).lower() if isinstance(value, bool) else str(value)) for name, value in values.items())
    return "".join(f"<attribute name={_quoted(name)}>{_escaped(text)}</attribute>" for name, text in texts)


def image(frame: int, name: str, size: tuple[int, int], shapes: str) -> str:
    return element("image", {"id": frame, "name": name, "width": size[0], "height": size[1]}, shapes)


def plain_label(name: str, kind: str = "any") -> str:
    return f"<label>{_fields(name=name, type=kind)}</label>\n"


def skeleton_label(animal: str, names: Sequence[str], edges: Iterable[tuple[str, str]] = (), svg: str = "") -> str:
    children = (f"<label>{_fields(name=name, type='points', parent=animal)}</label>\n" for name in names)
    fields = _fields(name=animal, type="skeleton", svg=svg or skeleton_svg(names, edges))
    return f"<label>{fields}</label>\n{''.join(children)}"


def _meta(task: Task, labels: str) -> str:
    kind, _, id_ = (task.id or "task").partition(" ")
    text = _fields(id=id_, name=task.name, subset=task.subset, source=task.source)
    if task.from_video is not None:
        text += _fields(mode="interpolation" if task.from_video else "annotation")
    if frames := task.frames:
        step = f"step={frames.step}" if frames.step > 1 else ""
        text += _fields(size=len(frames), start_frame=frames.start, stop_frame=frames.stop - 1, frame_filter=step)
    if task.size:
        text += f"<original_size>{_fields(width=task.size[0], height=task.size[1])}</original_size>"
    return f"<meta><{kind}>\n{text}\n<labels>\n{labels}</labels>\n</{kind}></meta>\n"


def skeleton_svg(names: Sequence[str], edges: Iterable[tuple[str, str]], example: Floats | None = None) -> str:
    """CVAT's template of a skeleton, on a grid of 100. Without an `example` (keypoints, 2), the points form a ring."""
    if example is None:
        angles = np.linspace(0, 2 * np.pi, len(names), endpoint=False)
        example = np.column_stack([np.sin(angles), -np.cos(angles)])
    low, high = example.min(axis=0), example.max(axis=0)
    xy = (50 + 80 * (example - (low + high) / 2) / ((high - low).max() or 1)).astype(float).round(1)
    place, node = dict(zip(names, xy.tolist(), strict=True)), {name: number for number, name in enumerate(names, 1)}
    lines = (
        dict(zip(("x1", "y1", "x2", "y2"), (*place[a], *place[b]), strict=True))
        | {"stroke": "black", "stroke-width": 0.5, "data-type": "edge"}
        | {"data-node-from": node[a], "data-node-to": node[b]}
        for a, b in edges
    )
    circles = (
        {"r": 1.5, "cx": place[name][0], "cy": place[name][1], "data-type": "element node"}
        | {"data-element-id": number, "data-node-id": number, "data-label-name": name}
        for name, number in node.items()
    )
    shapes = [*(element("line", line) for line in lines), *(element("circle", circle) for circle in circles)]
    return "".join(shapes).replace(">\n</", "></")


def _fields(**fields: object) -> str:
    return "".join(f"<{tag}>{_escaped(str(value))}</{tag}>" for tag, value in fields.items() if value != "")
