"""What keypoint names tell about a skeleton: its sides, its head, and whether it may be mirrored."""

import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace

from core.pose.skeleton import Keypoint, Link, Skeleton, name_key

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+")
_NOSES = ("nose", "nostril", "snout", "muzzle", "nosetip", "mouth", "beak")
_CROWNS = ("poll", "forehead", "headtop", "tophead", "crown", "ear", "earbase", "head")
_HOOFED_PARTS = ("hoof", "fetlock", "hock", "withers")
_LEG_PARTS = (*_HOOFED_PARTS, "knee", "carp", "tars", "elbow", "ankle")


def guess_skeleton(name: str, keypoints: Sequence[str], edges: Sequence[tuple[str, str]] = ()) -> Skeleton:
    """A skeleton with left/right pairs and a reference length guessed from the keypoints' names."""
    # Ids follow from the names, so that a model for other keypoints is never taken for one of these.
    first = 1000 * (1 + zlib.crc32("/".join(keypoints).encode()) % 9999)
    ids = {keypoint: id_ for id_, keypoint in enumerate(keypoints, first)}
    skeleton = Skeleton(
        name,
        tuple(Keypoint(id_, keypoint) for keypoint, id_ in ids.items()),
        edges=tuple((ids[a], ids[b]) for a, b in edges),
    )
    skeleton = replace(skeleton, pairs=_guess_pairs(skeleton))
    return skeleton.with_reference(_guess_reference(skeleton))


def mirror_order(skeleton: Skeleton) -> tuple[int, ...] | None:
    """The keypoint order that exchanges left and right, or None where the pairs are not all known."""
    paired = {id_ for pair in skeleton.pairs for id_ in pair}
    unpaired = (keypoint.name for keypoint in skeleton.keypoints if keypoint.id not in paired)
    if (
        not paired
        or skeleton.without_partner
        or any({"left", "right", "l", "r"} & set(name_words(name)) for name in unpaired)
    ):
        return None
    order = list(range(len(skeleton)))
    for left, right in skeleton.columns(skeleton.pairs):
        order[left], order[right] = right, left
    return tuple(order)


def is_side_on(skeleton: Skeleton) -> bool:
    """As the skeleton says, or else if it has the parts of a large animal's legs, which show only from the side."""
    if skeleton.view:
        return skeleton.view == "side"
    return any(part in name for name in map(name_key, skeleton.names) for part in _HOOFED_PARTS)


def name_words(name: str) -> list[str]:
    return [word.casefold() for word in _WORD.findall(name)]


def _right_twins(name: str) -> Iterator[str]:
    """What this keypoint's partner would be called, if this is the left one."""
    words = name_words(name)
    yield name_key(name).replace("left", "right")
    for position, word in enumerate(words):
        if len(word) <= 2:  # an abbreviation, as in LFHoof, fl1 and ear_l
            yield "".join([*words[:position], word.replace("l", "r"), *words[position + 1 :]])
    yield re.sub("^l", "r", name_key(name))


def _guess_pairs(skeleton: Skeleton) -> tuple[Link, ...]:
    free = {name_key(keypoint.name): keypoint.id for keypoint in skeleton.keypoints}
    pairs = []
    for name in skeleton.names:
        key = name_key(name)
        twin = next((twin for twin in _right_twins(name) if twin != key and twin in free), None)
        if key in free and twin:
            pairs.append((free.pop(key), free.pop(twin)))
    return tuple(pairs)


def head_points(skeleton: Skeleton) -> tuple[int | None, int | None, Link | None]:
    """The ids of the nose, the top of the head and the ears, where the names tell them."""
    ids = {name_key(name): point.id for point in skeleton.keypoints for name in (*point.aliases, point.name)}
    nose = next((ids[name] for name in _NOSES if name in ids), None)
    crown = next((ids[name] for name in _CROWNS if name in ids), None)
    ear = re.compile(r"(left|right|l|r)?ear(base|tip)?(left|right|l|r|base|tip)?")
    return (
        nose,
        crown,
        next((pair for pair in skeleton.pairs if ear.fullmatch(name_key(skeleton.name_of(pair[0])))), None),
    )


def _guess_reference(skeleton: Skeleton) -> Link | None:
    nose, crown, ears = head_points(skeleton)
    # An animal with labelled legs is filmed from the side, where one ear hides the other.
    if ears and not any(part in name for name in map(name_key, skeleton.names) for part in _LEG_PARTS):
        return ears
    if nose is not None and crown is not None:
        return nose, crown
    return (nose, ears[0]) if nose is not None and ears else ears
