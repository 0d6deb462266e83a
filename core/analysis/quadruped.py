"""Which keypoints of a skeleton are hooves, head and back."""

from dataclasses import dataclass

from core.analysis.metrics import UnmeasurableError
from core.pose.anatomy import body_part
from core.pose.naming import head_points, name_words
from core.pose.skeleton import Skeleton

_BACK_WORDS = ("back", "loin", "lumbar", "rump", "tailhead")


@dataclass(frozen=True)
class Quadruped:
    """Positions in the skeleton."""

    hooves: list[tuple[int, int]]
    """Left and right. Which pair is in front is told from the trajectory."""
    head: tuple[int, int] | None
    """The nose, and the top of the head."""
    back: list[int]
    bones: list[tuple[int, int]]
    names: tuple[str, ...]
    from_above: bool

    @property
    def feet(self) -> list[int]:
        return [hoof for pair in self.hooves for hoof in pair]


def quadruped(skeleton: Skeleton) -> Quadruped:
    """From the skeleton's groups Hoof, Head and Spine, or from its names."""
    pairs, feet = skeleton.columns(skeleton.pairs), set(body_part(skeleton, "hoof"))
    feet |= {n for n, name in enumerate(skeleton.names) if name.casefold().endswith(("hoof", "paw", "foot"))}
    if not (hooves := [pair for pair in pairs if feet.issuperset(pair)]):
        raise UnmeasurableError(
            "Gait needs a left/right pair of hooves or paws. "
            "In the skeleton, name them so or put them in a group 'Hoof'."
        )
    paired = {point for pair in pairs for point in pair}
    back = set(body_part(skeleton, "spine"))
    back |= {n for n, name in enumerate(skeleton.names) if any(word in _BACK_WORDS for word in name_words(name))}
    bones = [edge for edge in skeleton.columns(skeleton.edges) if paired.issuperset(edge) and not feet.issuperset(edge)]
    return Quadruped(
        hooves, _head(skeleton), sorted(back - paired - feet), bones, skeleton.names, skeleton.view == "top"
    )


def _head(skeleton: Skeleton) -> tuple[int, int] | None:
    nose, crown, ears = head_points(skeleton)
    group = body_part(skeleton, "head")
    if skeleton.reference and sorted(skeleton.reference) not in map(sorted, skeleton.pairs):
        ((first, second),) = skeleton.columns([skeleton.reference])
        if first in group and second in group:
            return (second, first) if skeleton.ids[second] == nose else (first, second)
    top = crown if crown is not None else ears[0] if ears else None
    return None if nose is None or top is None else (skeleton.column[nose], skeleton.column[top])
