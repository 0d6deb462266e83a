"""The networks' graphs for OpenVINO, kept in the user's cache.

A graph holds no weights, so one serves every model of its shape, and torch is loaded only to make the first.
None is ever read from a project.
"""

import hashlib
import shutil
import threading
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import openvino
from platformdirs import user_cache_path

from core.learning.backends.graph_spec import GraphSpec
from core.pose.models import CONTEXT_OFFSETS
from core.pose.networks import Size
from core.project.atomic_write import atomic_write

_FILE = "graph.xml"
_lock = threading.Lock()


@cache
def core() -> openvino.Core:
    return openvino.Core()


def cache_folder(name: str) -> Path:
    return user_cache_path("tleap", False) / name


def graph(spec: GraphSpec) -> openvino.Model:
    """A copy that the caller may change."""
    with _lock:  # torch exports one at a time
        return _graph(spec).clone()


def readers(spec: GraphSpec, shape: tuple[int, ...], heat: bool = False) -> list[GraphSpec]:
    """The specs that take this one's output, which has this shape."""
    if spec.part == "fusion":
        return []
    decode = spec._replace(method="decode", shape=shape)
    return [decode, decode._replace(method="heat")] if heat else [decode]


def prepare(keypoints: int, backbone: str, crops: Iterable[Size], wholes: Iterable[Size], fuses: bool) -> None:
    """Make the graphs that a model will predict with. `wholes` are the sizes that its locator will see."""
    specs = [GraphSpec("pose", "forward", (1, *crop[::-1], 3), keypoints, backbone) for crop in crops]
    specs += [GraphSpec("locator", "forward", (1, *size[::-1], 3), keypoints, backbone) for size in wholes]
    if fuses:
        specs.append(GraphSpec("fusion", "forward", (1, len(CONTEXT_OFFSETS), keypoints, 4), keypoints, backbone))
    for spec in specs:
        for reader in readers(spec, tuple(graph(spec).output().shape)):
            graph(reader)


@cache
def _graph(spec: GraphSpec) -> openvino.Model:
    folder = cache_folder("graphs") / hashlib.sha256(sources() + repr(spec).encode()).hexdigest()
    if folder.is_dir():
        try:
            return _read(folder)
        except (OSError, RuntimeError):
            shutil.rmtree(folder, ignore_errors=True)
    from core.learning.backends.graph_export import export

    # A graph rounds a little differently once it has been stored, so even its first use is of the stored form.
    with TemporaryDirectory() as made:
        openvino.save_model(export(spec), Path(made) / _FILE, compress_to_fp16=False)
        # Another process may be first, and a server's home may be read-only.
        with suppress(OSError), atomic_write(folder) as draft:
            shutil.copytree(made, draft)
        return _read(Path(made))


def _read(folder: Path) -> openvino.Model:
    return core().read_model((folder / _FILE).read_bytes(), (folder / _FILE).with_suffix(".bin").read_bytes())


@cache
def sources() -> bytes:
    """All that a graph depends on besides its spec."""
    here = Path(__file__).parent
    files = [here / "graph_export.py", *sorted((here.parents[1] / "nets").glob("*.py"))]
    return b"".join(path.read_bytes() for path in files) + openvino.get_version().encode()
