"""A skeleton as the JSON that CVAT's "Raw" label editor takes. CVAT takes none from an annotation file."""

import json

from core.formats.cvat_text import skeleton_svg
from core.formats.track_marks import NAME_ATTRIBUTE
from core.pose.arrays import Floats
from core.pose.colours import keypoint_colours
from core.pose.skeleton import Skeleton


def labels_json(skeleton: Skeleton, example: Floats | None = None) -> str:
    """`example` (keypoints, 2) is a whole pose, which gives a new skeleton its shape in CVAT."""
    edges = [(skeleton.name_of(a), skeleton.name_of(b)) for a, b in skeleton.edges]
    keypoints = [
        {"name": name, "type": "points", "color": colour, "attributes": []}
        for name, colour in zip(skeleton.names, keypoint_colours(skeleton), strict=True)
    ]
    name = {"name": NAME_ATTRIBUTE, "mutable": False, "input_type": "text", "default_value": "", "values": [""]}
    label = {"name": skeleton.name, "type": "skeleton", "attributes": [name], "sublabels": keypoints}
    return json.dumps([label | {"svg": skeleton_svg(skeleton.names, edges, example)}], indent=2, ensure_ascii=False)
