"""What `tleap doctor` looks at. Each check returns what it found, or raises an error with the cure."""

import os
import platform
import re
import subprocess
import sys
from importlib.metadata import PackageNotFoundError, requires, version

from core import system_libraries
from core.errors import TleapError
from core.logs import log_path

_DECODERS = {
    "h264": "H.264",
    "hevc": "H.265",
    "mpeg4": "MPEG-4",
    "mjpeg": "Motion JPEG",
    "vp9": "VP9",
    "libdav1d": "AV1",
}
_OPEN_QT = "from PySide6.QtWidgets import QApplication as App; print(App([]).platformName())"
_QT_SECONDS = 60


def _system() -> str:
    return f"{version('tleap')}, with Python {platform.python_version()} on {platform.platform()}"


def _libraries() -> str:
    names = [re.split(r"[^\w-]", line)[0] for line in requires("tleap") or () if "extra ==" not in line]
    return ", ".join(f"{name} {_installed(name) or 'absent'}" for name in names)


def _device() -> str:
    from core.learning.backends.device import choose_device

    return choose_device().description


def _video() -> str:
    import av

    if lacking := [name for name in (*_DECODERS, "libx264") if name not in av.codecs_available]:
        raise TleapError(
            f"this PyAV lacks {', '.join(lacking)}. Run: pip install --force-reinstall --only-binary av av"
        )
    return f"reads {', '.join(_DECODERS.values())} and more, and writes H.264 (FFmpeg {av.ffmpeg_version_info})"


def _window() -> str:
    if missing := system_libraries.missing_libraries():
        raise TleapError(f"Qt lacks {', '.join(missing)}. {system_libraries.cure(missing)}")
    if _installed("opencv-python") or _installed("opencv-contrib-python"):
        raise TleapError("opencv-python brings a Qt of its own. Uninstall it, then reinstall opencv-python-headless.")
    screen = system_libraries.has_screen()
    # Qt ends the process when it cannot start, so it is tried in another.
    environment = os.environ | ({} if screen else {"QT_QPA_PLATFORM": "offscreen"})
    tried = subprocess.run(
        [sys.executable, "-P", "-c", _OPEN_QT],
        env=environment,
        capture_output=True,
        text=True,
        timeout=_QT_SECONDS,
        check=False,
    )
    if tried.returncode:
        raise TleapError(f"Qt cannot start: {' '.join(tried.stderr.split())[:300]}")
    return f"Qt starts on {tried.stdout.strip()}" if screen else "Qt starts, but there is no screen here; commands work"


def _installed(name: str) -> str | None:
    try:
        return version(name)
    except PackageNotFoundError:
        return None


CHECKS = {
    "T-LEAP Studio": _system,
    "Libraries": _libraries,
    "Training device": _device,
    "Video": _video,
    "Window": _window,
    "Log of unexpected errors": lambda: str(log_path()),
}
