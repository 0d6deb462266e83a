"""Networks as OpenVINO has compiled them for this processor, kept in the user's cache.

Compiling a model takes about a second, and reading it back a fifth of that. OpenVINO's own cache is not used, because
it grows without limit and rewrites files that another process may have mapped.
"""

import hashlib
import threading
from collections.abc import Callable, Hashable
from contextlib import suppress
from pathlib import Path

import openvino

from core.errors import TleapError
from core.learning.backends.graph_cache import cache_folder, core, sources
from core.project.atomic_write import atomic_write

_KEPT_FILES = 32
"""A model has up to eight, which come to about 10 MB."""
_SETTINGS = {"INFERENCE_NUM_THREADS": 1, "ENABLE_CPU_PINNING": False}
_DIGEST_BYTES = 32
_lock = threading.Lock()


def compiled(name: Hashable, precision: str, make: Callable[[], openvino.Model]) -> openvino.CompiledModel:
    """For one thread. The repr of `name` must tell apart all that `make` can give."""
    settings = _SETTINGS | {"INFERENCE_PRECISION_HINT": precision}
    processor = [core().get_property("CPU", fact) for fact in ("FULL_DEVICE_NAME", "OPTIMIZATION_CAPABILITIES")]
    path = cache_folder("compiled") / hashlib.sha256(sources() + repr((name, settings, processor)).encode()).hexdigest()
    with _lock:  # the threads that want the same network wait for the first
        if (blob := _read(path)) is None:
            blob = core().compile_model(make(), "CPU", settings).export_model().getvalue()
            with suppress(OSError, TleapError):  # a server's home may be read-only
                _write(path, blob)
    return core().import_model(blob, "CPU", settings)


def _read(path: Path) -> bytes | None:
    """None also for a damaged file, which OpenVINO might run all the same."""
    with suppress(OSError):
        stored = path.read_bytes()
        if stored[:_DIGEST_BYTES] == hashlib.sha256(blob := stored[_DIGEST_BYTES:]).digest():
            return blob
    return None


def _write(path: Path, blob: bytes) -> None:
    with atomic_write(path) as draft:
        draft.write_bytes(hashlib.sha256(blob).digest() + blob)
    for old in sorted(path.parent.iterdir(), key=lambda own: own.stat().st_mtime)[:-_KEPT_FILES]:
        old.unlink()
