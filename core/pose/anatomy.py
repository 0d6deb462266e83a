"""Groups of keypoints: the skeleton's own, else those that its names and pairs suggest."""

from collections import Counter

import numpy as np

from core.pose.arrays import Ints
from core.pose.naming import name_words
from core.pose.skeleton import Skeleton

Limb = tuple[tuple[int, int], ...]
"""The (left, right) positions in the skeleton of a left and a right limb's joints, each joined to the next."""
_MOST_JOINTS = 4
"""Decoding a limb costs eight times as much with each joint, so a longer one is taken in pieces."""

HEAD = "Head"
_STEMS = {
    HEAD: ("nos", "snout", "muzzle", "mouth", "beak", "poll", "forehead", "head", "crown", "ear", "eye"),
    "Spine": ("withers", "spine", "sacrum", "thoracic", "hip", "croup"),
    "Carpal/tarsal": ("knee", "hock", "carp", "tars"),
    "Fetlock": ("fetlock", "ankle"),
    "Hoof": ("hoof", "paw", "foot", "claw", "forepaw", "hindpaw", "forefoot", "hindfoot"),
}
_ORDER = (*_STEMS, "Limbs", "Body")


def keypoint_groups(skeleton: Skeleton) -> dict[str, list[int]]:
    """Each group's positions in arrays."""
    if skeleton.groups:
        return {name: [skeleton.column[id_] for id_ in ids] for name, ids in skeleton.groups.items()}
    guesses = _guesses(skeleton)
    return {name: [n for n, guess in enumerate(guesses) if guess == name] for name in _ORDER if name in guesses}


def body_part(skeleton: Skeleton, part: str) -> list[int]:
    """The group whose name begins with this word, in any letter case; empty if there is none."""
    groups = keypoint_groups(skeleton)
    found = [points for name, points in groups.items() if name.casefold().startswith(part.casefold())]
    return found[0] if found else [n for n, guess in enumerate(_guesses(skeleton)) if guess.casefold() == part]


def _guesses(skeleton: Skeleton) -> list[str]:
    paired = {id_ for pair in skeleton.pairs for id_ in pair}
    guesses = []
    for keypoint in skeleton.keypoints:
        words = [word.removeprefix("left").removeprefix("right") for word in name_words(keypoint.name)]
        named = (group for group, stems in _STEMS.items() if any(word.startswith(stems) for word in words))
        guesses.append(next(named, "Limbs" if keypoint.id in paired else "Body"))
    return guesses


def partners(skeleton: Skeleton) -> Ints:
    """Each keypoint's position on the other side; its own if it is in no pair."""
    order = np.arange(len(skeleton))
    for left, right in skeleton.columns(skeleton.pairs):
        order[[left, right]] = right, left
    return order


def limb_pairs(skeleton: Skeleton, point: int) -> list[tuple[int, int]]:
    """The left/right pairs of the limb that a point is on: those joined to its own by edges."""
    joined = _joined_pairs(skeleton)
    limb = [pair for pair in joined if point in pair]
    for known in limb:  # the list grows as it is walked
        limb += [pair for pair in joined[known] if pair not in limb]
    return limb


def limb_chains(skeleton: Skeleton) -> tuple[Limb, ...]:
    """Each left/right pair is in one of them. A limb that branches gives several."""
    joined, chains = _joined_pairs(skeleton), []
    free = list(joined)
    while free:
        chain = [min(free, key=lambda pair: sum(other in free for other in joined[pair]))]  # begin at an end
        for pair in chain:
            free.remove(pair)
            if len(chain) < _MOST_JOINTS:
                chain += [other for other in joined[pair] if other in free][:1]
        chains.append(tuple(chain))
    return tuple(chains)


def outward_limbs(skeleton: Skeleton) -> tuple[Limb, ...]:
    """`limb_chains`, each with its tip last: the end at which fewer edges meet."""
    edges = Counter(point for edge in skeleton.columns(skeleton.edges) for point in edge)
    return tuple(limb[::-1] if edges[limb[0][0]] < edges[limb[-1][0]] else limb for limb in limb_chains(skeleton))


def _joined_pairs(skeleton: Skeleton) -> dict[tuple[int, int], list[tuple[int, int]]]:
    """For each left/right pair, those to which an edge joins it on either side."""
    pairs, edges = skeleton.columns(skeleton.pairs), {frozenset(edge) for edge in skeleton.columns(skeleton.edges)}
    return {
        pair: [other for other in pairs if any(frozenset(ends) in edges for ends in zip(pair, other, strict=True))]
        for pair in pairs
    }
