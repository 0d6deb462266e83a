"""Files that cannot be imported: which of them may hold media or labels, so that the user has to be told."""

import re
from pathlib import Path

_NEITHER = (
    {".md", ".rst", ".pdf", ".doc", ".docx", ".odt", ".rtf", ".ppt", ".pptx", ".html", ".svg", ".log"}  # documents
    | {".py", ".pyc", ".ipynb", ".r", ".m", ".sh", ".bat", ".exe", ".dll", ".ini", ".lnk", ".db"}  # programs
    | {".pt", ".pth", ".ckpt", ".onnx", ".safetensors", ".cache"}  # models
    | {".wav", ".mp3", ".thm", ".lrv", ".cpi", ".mpl", ".bdm"}  # sound, and a camera's own notes
)
_TABLES = {".jsonl", ".ndjson"}
_DLC_SIDECAR = re.compile(r".*(_meta|includingmetadata)\.pickle")
_ROW_OF_NUMBERS = re.compile(rb"(?:\d[\d.e+-]{0,30}[,;\t ]+-?){3}\d")
_XML_LABELS = re.compile(rb"<\w*(annotation|keypoint|point|bndbox|marker)", re.IGNORECASE)
_HEAD_BYTES = 4096


def may_hold_data(path: Path) -> bool:
    """Any binary file of an unknown kind may, as may a table or text with rows of numbers."""
    suffix = path.suffix.casefold()
    if suffix in _NEITHER or _DLC_SIDECAR.fullmatch(path.name):
        return False
    try:
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES)
    except OSError:
        return True
    if suffix == ".xml":  # cameras leave those beside their videos
        return bool(_XML_LABELS.search(head))
    return suffix in _TABLES or b"\0" in head or bool(_ROW_OF_NUMBERS.search(head))
