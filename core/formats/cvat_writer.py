"""Writing one video's labels as "CVAT for video 1.1" skeleton tracks."""

from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent, tostring

from core.formats.annotations import Annotations, Clip
from core.pose.labels import Origin, Pose, State


def write_cvat(path: Path, annotations: Annotations, clip: Clip, frame_count: int) -> None:
    root = Element("annotations")
    _fields(root, version="1.1")
    task = SubElement(SubElement(root, "meta"), "task")
    _fields(task, name=clip.name, size=frame_count, mode="interpolation")
    _fields(task, start_frame=0, stop_frame=frame_count - 1, source=clip.source)
    if clip.size:
        _fields(SubElement(task, "original_size"), width=clip.size[0], height=clip.size[1])
    labels = SubElement(task, "labels")
    _fields(SubElement(labels, "label"), name=annotations.animal, type="skeleton", svg=_svg(annotations))
    for name in annotations.keypoints:
        _fields(SubElement(labels, "label"), name=name, type="points", parent=annotations.animal)

    for animal in range(max(map(len, clip.frames.values()), default=0)):
        track = SubElement(root, "track", id=str(animal), label=annotations.animal, source="file")
        poses = {frame: poses[animal] for frame, poses in clip.frames.items() if len(poses) > animal}
        # CVAT would fill each gap by interpolation, so an all-outside keyframe closes it.
        closing = {frame + 1: Pose.blank(len(annotations.keypoints)) for frame in poses if frame + 1 < frame_count}
        for frame, pose in sorted((closing | poses).items()):
            _skeleton(track, frame, pose, annotations.keypoints)
    indent(root)
    ElementTree(root).write(path, encoding="utf-8", xml_declaration=True)


def _skeleton(track: Element, frame: int, pose: Pose, names: tuple[str, ...]) -> None:
    skeleton = SubElement(track, "skeleton", frame=str(frame), keyframe="1", z_order="0")
    for point, (name, placed) in enumerate(zip(names, pose.positioned, strict=True)):
        x, y = pose.xy[point] if placed else (0, 0)
        SubElement(
            skeleton,
            "points",
            label=name,
            keyframe=f"{int(pose.origin[point] != Origin.INTERPOLATED)}",
            outside=f"{int(not placed)}",
            occluded=f"{int(pose.state[point] == State.OCCLUDED)}",
            points=f"{x:.2f},{y:.2f}",
        )


def _svg(annotations: Annotations) -> str:
    node = {name: str(number) for number, name in enumerate(annotations.keypoints, 1)}
    lines = [
        Element("line", {"data-type": "edge", "data-node-from": node[a], "data-node-to": node[b]})
        for a, b in annotations.edges
    ]
    circles = [
        Element(
            "circle",
            {"data-type": "element node", "data-node-id": number, "data-label-name": name},
            r="1.5",
            cx=f"{100 * int(number) / (len(node) + 1):.1f}",
            cy="50",
        )
        for name, number in node.items()
    ]
    return "".join(tostring(part, encoding="unicode", short_empty_elements=False) for part in lines + circles)


def _fields(parent: Element, /, **fields: object) -> None:
    for tag, value in fields.items():
        SubElement(parent, tag).text = str(value)
