"""Reading subjects, cameras and other tags out of file names."""

import re
from collections.abc import Iterable

from core.errors import TleapError
from core.exchange.matching import video_stem
from core.project.project import Project
from core.project.records import Video

MAX_FIELDS = 8
_FIELD = re.compile(r"\{([^{}]*)\}|\*")


def tag_by_name(project: Project, pattern: str) -> int:
    """Set the tags of `tags_from_names`, as one undo step. Returns how many videos got any."""
    if not (tags := tags_from_names(project.videos(), pattern)):
        raise TleapError(f"'{pattern}': no video's name fits.")
    project.set_tags("Tag videos by name", tags)
    return len(tags)


def tags_from_names(videos: Iterable[Video], pattern: str) -> dict[str, dict[str, str]]:
    """By video id, for the names that fit a pattern such as `{subject}_{date}_cam{camera}`. `*` skips anything."""
    pattern = video_stem(pattern.strip())
    fields, texts = list(_FIELD.finditer(pattern)), _FIELD.split(pattern)[::2]
    names = [field[1].strip().casefold() for field in fields if field[1] is not None]
    if not names or not all(names) or len(set(names)) < len(names) or len(fields) > MAX_FIELDS or "" in texts[1:-1]:
        raise TleapError(
            f"'{pattern}': write up to {MAX_FIELDS} different tags in braces with text between them, "
            "as in {subject}_{date}."
        )
    # Each field ends at the first place where the text after it fits, so no name can make the search slow.
    parts = [re.escape(texts[0])]
    for number, (field, text) in enumerate(zip(fields, texts[1:], strict=True), 1):
        part = (".*?" if field[1] is None else "(.+?)") + re.escape(text)
        parts.append(part if number == len(fields) else f"(?>{part})")
    expression = re.compile("".join(parts), re.IGNORECASE)
    matches = ((video, expression.fullmatch(video_stem(video.name))) for video in videos)
    return {video.id: dict(zip(names, match.groups(), strict=True)) for video, match in matches if match}
