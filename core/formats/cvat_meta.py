"""The <meta> block of CVAT XML 1.1: tasks and label definitions."""

import re
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element, ParseError, tostring

from defusedxml.ElementTree import fromstring

from core.formats.annotations import Clip, video_frame
from core.pose.table import PoseTable


@dataclass(frozen=True)
class Task:
    name: str = ""
    source: str = ""
    subset: str = ""
    from_video: bool | None = None
    size: tuple[int, int] | None = None
    offset: int = 0
    """What a project export adds to this task's frame numbers."""
    frames: range | None = None
    """The frames of the video that belong to it."""
    id: str = ""
    """Such as 'job 12', where CVAT gave one."""

    def clip(self, poses: PoseTable, images: dict[int, str], sizes: dict[int, tuple[int, int]], key: str = "") -> Clip:
        """`images` and `sizes` are by frame, and `key` is the task's among those of its file."""
        if self.from_video is None:
            from_video = all(video_frame(name) == frame + self.offset for frame, name in images.items())
        else:
            from_video = self.from_video or not images
        return Clip(
            name=self.name,
            poses=poses,
            source=self.source,
            from_video=from_video,
            size=self.size or (next(iter(sizes.values()), None) if from_video else None),
            images=images,
            image_sizes=sizes,
            subset=self.subset,
            task=key,
            task_id=self.id,
            offset=self.offset,
        )


@dataclass(frozen=True)
class Meta:
    tasks: dict[str, Task] = field(default_factory=dict)
    """By task id; a task or job export has one, under the empty id."""
    keypoints: dict[str, list[str]] = field(default_factory=dict)
    """By skeleton label. Stand-alone point labels are under the empty name."""
    edges: dict[str, list[tuple[str, str]]] = field(default_factory=dict)
    labels: str = ""
    """The definitions as XML."""

    def task_of(self, owner: Element) -> str:
        """The key of the task that an <image> or a <track> belongs to."""
        if "" in self.tasks:
            return ""
        key, subset = owner.get("task_id"), owner.get("subset", "")
        if key and (not subset or self.task(key).subset in ("", subset)):
            return key
        keys = [key for key, task in self.tasks.items() if task.subset == subset or not subset]
        if len(keys) > 1:
            raise ValueError(f"a project has several tasks, and an <{owner.tag}> does not say which is its own")
        return keys[0] if keys else key or subset

    def task(self, key: str) -> Task:
        return self.tasks.get(key) or Task()


def read_meta(meta: Element) -> Meta:
    keypoints: dict[str, list[str]] = {}
    edges = {}
    for label in meta.iterfind("./*/labels/label"):
        name, parent = _text(label, "name"), _text(label, "parent")
        if parent or _text(label, "type") == "points":
            keypoints.setdefault(parent, []).append(name)
        if svg := _text(label, "svg"):
            edges[name] = _edges(svg)
    labels = "".join(tostring(label, encoding="unicode") for label in meta.iterfind("./*/labels/label"))
    return Meta(_tasks(meta), keypoints, edges, labels)


def frame_step(frame_filter: str) -> int:
    step = re.search(r"step\s*=\s*([1-9]\d*)", frame_filter)
    return int(step[1]) if step else 1


def _tasks(meta: Element) -> dict[str, Task]:
    if meta.find("project") is None:
        block = next((block for block in meta if block.tag in ("task", "job")), meta)
        return {"": _task(block, meta, 0)}
    tasks = {}
    offsets: dict[str, int] = {}
    for block in meta.iterfind("project/tasks/task"):
        subset = _text(block, "subset")
        tasks[_text(block, "id")] = _task(block, meta, offsets.get(subset, 0))
        length = int(_text(block, "size") or 0) * frame_step(_text(block, "frame_filter"))
        offsets[subset] = offsets.get(subset, 0) + int(_text(block, "start_frame") or 0) + length
    return tasks


def _task(block: Element, meta: Element, offset: int) -> Task:
    width, height = (
        _text(block, f"original_size/{side}") or _text(meta, f"original_size/{side}") for side in ("width", "height")
    )
    mode, start, stop, id_ = (_text(block, tag) for tag in ("mode", "start_frame", "stop_frame", "id"))
    return Task(
        name=_text(block, "name"),
        source=_text(block, "source") or _text(meta, "source"),
        subset=_text(block, "subset"),
        from_video=mode == "interpolation" if mode else None,
        size=(int(width), int(height)) if width and height else None,
        offset=offset,
        frames=range(int(start or 0), int(stop) + 1, frame_step(_text(block, "frame_filter"))) if stop else None,
        id=id_ and f"{block.tag} {id_}",
    )


def _edges(svg: str) -> list[tuple[str, str]]:
    try:
        drawing = fromstring(f"<svg>{svg}</svg>")
    except ParseError:  # edges are only drawn; the labels are whole without them
        return []
    names = {node.get("data-node-id"): node.get("data-label-name", "").strip() for node in drawing.iter("circle")}
    ends = ((line.get("data-node-from"), line.get("data-node-to")) for line in drawing.iter("line"))
    return [(names[a], names[b]) for a, b in ends if a in names and b in names]


def _text(element: Element, path: str) -> str:
    return (element.findtext(path) or "").strip()
