"""An image's size, without decoding it."""

from pathlib import Path

from core.errors import TleapError
from core.media.names import on_disk

_ORIENTATION = 0x0112
_QUARTER_TURNS = (5, 6, 7, 8)


def image_size(path: Path) -> tuple[int, int]:
    """Width and height of the upright picture."""
    from PIL import Image

    try:
        with Image.open(on_disk(path)) as image:
            # The base class's getexif is used, because PNG's would decode the whole picture to look for a tag.
            turned = Image.Image.getexif(image).get(_ORIENTATION) in _QUARTER_TURNS and image.format != "TIFF"
            return (image.height, image.width) if turned else image.size
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise TleapError(f"{path}: the image is damaged or of an unknown kind.") from error
