"""Changes to a skeleton that keep every label and model usable: ids stay, and so does the order of what is stored."""

import secrets
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from core.errors import TleapError, listing
from core.pose.skeleton import Keypoint, RemovedKeypoint, Skeleton, name_key


def edited_skeleton(
    skeleton: Skeleton,
    remove: Sequence[str] = (),
    rename: Mapping[str, str] | None = None,
    add: Sequence[str] = (),
    order: Sequence[str] = (),
) -> Skeleton:
    """By the keypoints' names, and in this sequence. Those in `order` go first, and the rest follow as they were."""
    for id_ in dict.fromkeys(_ids(skeleton, remove)):
        skeleton = remove_keypoint(skeleton, id_)
    for id_, name in zip(_ids(skeleton, list(rename or ())), (rename or {}).values(), strict=True):
        skeleton = rename_keypoint(skeleton, id_, name)
    for name in add:
        skeleton = add_keypoint(skeleton, name)
    return reorder_keypoints(skeleton, _ids(skeleton, order))


def add_keypoint(skeleton: Skeleton, name: str) -> Skeleton:
    """Frames that are already labelled have it as not yet labelled. A removed one of this name comes back."""
    name = _free(skeleton, name, None)
    if old := skeleton.find_removed(name):
        return _restored(skeleton, next(own for own in skeleton.removed if own.keypoint is old), name)
    # Never an id that an undone keypoint had: a model may have learnt that one.
    id_ = max(skeleton.stored_ids) + 1 + secrets.randbelow(10**6)
    return replace(skeleton, keypoints=(*skeleton.keypoints, Keypoint(id_, name)))


def _restored(skeleton: Skeleton, gone: RemovedKeypoint, name: str) -> Skeleton:
    old, pairs = gone.keypoint, skeleton.pairs
    aliases = tuple(alias for alias in dict.fromkeys((*old.aliases, old.name)) if skeleton.find(alias) is None)
    keypoint = Keypoint(old.id, name, tuple(alias for alias in aliases if name_key(alias) != name_key(name)))
    if gone.pair and len(set(gone.pair) & (set(skeleton.ids) - {id_ for pair in pairs for id_ in pair})) == 1:
        pairs = (*pairs, gone.pair)
    removed = tuple(own for own in skeleton.removed if own is not gone)
    return replace(skeleton, keypoints=(*skeleton.keypoints, keypoint), pairs=pairs, removed=removed)


def remove_keypoint(skeleton: Skeleton, id_: int) -> Skeleton:
    """Its edges, its pair and a reference length that ends at it go too. A chain that ran through it stays joined."""
    if len(skeleton) == 1:
        raise TleapError("The last keypoint cannot be removed.")
    if id_ in (skeleton.reference or ()):
        skeleton = skeleton.with_reference(None)
    edges = [edge for edge in skeleton.edges if id_ not in edge]
    ends = [end for edge in skeleton.edges if id_ in edge for end in edge if end != id_]
    if len(ends) == len(set(ends)) == 2 and set(ends) not in map(set, edges):
        edges.append((ends[0], ends[1]))
    former = (own.pair for own in skeleton.removed if own.pair)
    pair = next((pair for pair in (*skeleton.pairs, *former) if id_ in pair), None)
    groups = {name: tuple(own for own in ids if own != id_) for name, ids in skeleton.groups.items()}
    return replace(
        skeleton,
        keypoints=tuple(keypoint for keypoint in skeleton.keypoints if keypoint.id != id_),
        edges=tuple(edges),
        pairs=tuple(own for own in skeleton.pairs if id_ not in own),
        groups={name: ids for name, ids in groups.items() if ids},
        history=skeleton.stored_ids,
        removed=(*skeleton.removed, RemovedKeypoint(skeleton.keypoints[skeleton.column[id_]], pair)),
    )


def reorder_keypoints(skeleton: Skeleton, first: Sequence[int]) -> Skeleton:
    """These ids go first, and the rest follow as they were."""
    if twice := [skeleton.name_of(id_) for id_, count in Counter(first).items() if count > 1]:
        raise TleapError(f"The order has {listing(twice)} more than once.")
    ids = tuple(dict.fromkeys((*first, *skeleton.ids)))
    if ids == skeleton.ids:
        return skeleton
    keypoints = tuple(skeleton.keypoints[skeleton.column[id_]] for id_ in ids)
    return replace(skeleton, keypoints=keypoints, history=skeleton.stored_ids)


def side_effects(before: Skeleton, after: Skeleton) -> list[str]:
    """What a person should know of removing keypoints, beyond that they are gone."""
    notes = []
    if before.reference and not after.reference and not after.column.keys() >= set(before.reference):
        notes.append(
            f"The reference length was {before.reference_text}. Scores now use {after.reference_text}, "
            "until you choose another."
        )
    if alone := [title for title in after.without_partner if title not in before.without_partner]:
        notes.append(
            f"Without a partner for {listing(alone)}, training cannot use mirrored frames, and needs more labels. "
            "To avoid that, remove both of a left/right pair."
        )
    return notes


def rename_keypoint(skeleton: Skeleton, id_: int, name: str) -> Skeleton:
    """The old name stays as an alias, so that exports which use it still import."""
    old = skeleton.keypoints[skeleton.column[id_]]
    name = _free(skeleton, name, id_)
    aliases = tuple(alias for alias in dict.fromkeys((*old.aliases, old.name)) if name_key(alias) != name_key(name))
    keypoints = (Keypoint(id_, name, aliases) if keypoint is old else keypoint for keypoint in skeleton.keypoints)
    return replace(skeleton, keypoints=tuple(keypoints))


def _free(skeleton: Skeleton, name: str, own: int | None) -> str:
    name = " ".join(name.split())
    if not name:
        raise TleapError("A keypoint needs a name.")
    if (taken := skeleton.find(name)) is not None and skeleton.ids[taken] != own:
        raise TleapError(f"'{name}' already means the keypoint {skeleton.names[taken]}.")
    return name


def _ids(skeleton: Skeleton, names: Sequence[str]) -> list[int]:
    return [skeleton.ids[skeleton.position(name)] for name in names]
