"""Set up everything that T-LEAP Studio needs, then open the demo, or run the tests with `test`.

It uses only the standard library, so that it runs on a fresh machine.
"""

import argparse
import ctypes
import hashlib
import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if sys.platform == "win32" else "bin")

INSTALLERS = {"apt-get": ["install", "-y"], "dnf": ["install", "-y"], "pacman": ["-S", "--needed"]}
# What Qt loads on Linux, with the package that holds it for each of the installers.
QT_LIBRARIES = {
    "libEGL.so.1": ("libegl1", "libglvnd-egl", "libglvnd"),
    "libGL.so.1": ("libgl1", "libglvnd-glx", "libglvnd"),
    "libX11-xcb.so.1": ("libx11-xcb1", "libX11-xcb", "libx11"),
    "libdbus-1.so.3": ("libdbus-1-3", "dbus-libs", "dbus"),
    "libfontconfig.so.1": ("libfontconfig1", "fontconfig", "fontconfig"),
    "libglib-2.0.so.0": ("libglib2.0-0", "glib2", "glib2"),
    "libxcb-cursor.so.0": ("libxcb-cursor0", "xcb-util-cursor", "xcb-util-cursor"),
    "libxcb-icccm.so.4": ("libxcb-icccm4", "xcb-util-wm", "xcb-util-wm"),
    "libxcb-image.so.0": ("libxcb-image0", "xcb-util-image", "xcb-util-image"),
    "libxcb-keysyms.so.1": ("libxcb-keysyms1", "xcb-util-keysyms", "xcb-util-keysyms"),
    "libxcb-randr.so.0": ("libxcb-randr0", "libxcb", "libxcb"),
    "libxcb-render.so.0": ("libxcb-render0", "libxcb", "libxcb"),
    "libxcb-render-util.so.0": ("libxcb-render-util0", "xcb-util-renderutil", "xcb-util-renderutil"),
    "libxcb-shape.so.0": ("libxcb-shape0", "libxcb", "libxcb"),
    "libxcb-shm.so.0": ("libxcb-shm0", "libxcb", "libxcb"),
    "libxcb-sync.so.1": ("libxcb-sync1", "libxcb", "libxcb"),
    "libxcb-util.so.1": ("libxcb-util1", "xcb-util", "xcb-util"),
    "libxcb-xfixes.so.0": ("libxcb-xfixes0", "libxcb", "libxcb"),
    "libxcb-xkb.so.1": ("libxcb-xkb1", "libxcb", "libxcb"),
    "libxkbcommon-x11.so.0": ("libxkbcommon-x11-0", "libxkbcommon-x11", "libxkbcommon-x11"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", nargs="?", default="demo", choices=["demo", "open", "test", "setup"])
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="passed on to the app or to pytest")
    options = parser.parse_args()
    if tuple(sys.version_info) < (3, 11):
        sys.exit("T-LEAP Studio needs Python 3.11 or later.")
    if sys.platform == "linux":
        install_system_packages()
    install_environment()
    if options.action == "test":
        run(PROGRAMS / "python", "-m", "pytest", *options.arguments, folder=ROOT)
    elif options.action != "setup":
        run(PROGRAMS / "tleap-gui", *(["--demo"] if options.action == "demo" else []), *options.arguments)


def install_system_packages() -> None:
    missing = [library for library in QT_LIBRARIES if not loads(library)]
    installer = next((name for name in INSTALLERS if shutil.which(name)), None)
    if installer is None:
        if missing:
            sys.exit(f"Qt needs these libraries. Install them and start again: {', '.join(missing)}")
        return
    packages = sorted({QT_LIBRARIES[library][list(INSTALLERS).index(installer)] for library in missing})
    if installer == "apt-get" and not importlib.util.find_spec("ensurepip"):  # Debian ships it apart
        packages.append(f"python3.{sys.version_info.minor}-venv")
    if packages:
        print(f"Installing system packages: {' '.join(packages)}", flush=True)
        as_root = [] if os.geteuid() == 0 else ["sudo"]
        if installer == "apt-get":
            run(*as_root, installer, "update")
        run(*as_root, installer, *INSTALLERS[installer], *packages)


def loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def install_environment() -> None:
    stamp = ENVIRONMENT / "installed"
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    if not stamp.exists() or stamp.read_text() != wanted:
        print(f"Installing into {ENVIRONMENT}. The first time, this takes a few minutes.", flush=True)
        run(sys.executable, "-m", "venv", ENVIRONMENT)
        run(PROGRAMS / "python", "-m", "pip", "install", "--editable", ".[dev]", folder=ROOT)
        stamp.write_text(wanted)


def run(*command: "str | Path", folder: "Path | None" = None) -> None:
    try:
        status = subprocess.call([str(part) for part in command], cwd=folder)
    except FileNotFoundError:
        sys.exit(f"{command[0]} was not found, so this cannot run: {' '.join(map(str, command))}")
    if status:
        sys.exit(status)


if __name__ == "__main__":
    main()
