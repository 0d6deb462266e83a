"""Groups of keypoints: the skeleton's own, else those that its names and pairs suggest."""

from core.pose.naming import name_words
from core.pose.skeleton import Skeleton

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


def limb_pairs(skeleton: Skeleton, point: int) -> list[tuple[int, int]]:
    """The left/right pairs of the limb that a point is on: those joined to its own by edges."""
    pairs, edges = skeleton.columns(skeleton.pairs), {frozenset(edge) for edge in skeleton.columns(skeleton.edges)}
    limb = [pair for pair in pairs if point in pair]
    for known in limb:  # the list grows as it is walked
        limb += [
            p for p in pairs if p not in limb and any(frozenset(ends) in edges for ends in zip(known, p, strict=True))
        ]
    return limb
