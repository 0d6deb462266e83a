"""Set up everything that T-LEAP Studio needs, then open the demo, or run the tests with `test`.

It uses only the standard library, so that it runs on a fresh machine under whatever Python is there. uv then finds
or fetches the Python in `.python-version`, and installs ready-built libraries.
"""

import argparse
import hashlib
import importlib.util
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = ROOT / ".venv"
UV_ENVIRONMENT = ROOT / ".uv"
BIN = "Scripts" if sys.platform == "win32" else "bin"
PROGRAMS = ENVIRONMENT / BIN
TWO_WORKERS = ("--numprocesses=2", "--dist=worksteal")
OLDEST_CAPABILITY = 7.5
"""From 2.15 on, PyTorch has no build for older NVIDIA cards, such as the GTX 10 series."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", nargs="?", default="demo", choices=["demo", "open", "test", "setup"])
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="passed on to the app or to pytest")
    options = parser.parse_args()
    if sys.platform == "darwin" and platform.machine() == "x86_64" and "ARM64" not in platform.version():
        sys.exit("T-LEAP Studio cannot run on a Mac with an Intel processor, because PyTorch has no build for it.")
    if sys.platform == "linux":
        install_system_packages()
    install_environment()
    if options.action == "test":
        run(PROGRAMS / "python", "-m", "pytest", *TWO_WORKERS, *options.arguments, folder=ROOT)
    elif options.action != "setup":
        run(PROGRAMS / "tleap-gui", *(["--demo"] if options.action == "demo" else []), *options.arguments)


def install_system_packages() -> None:
    sys.path.insert(0, str(ROOT))
    from core import system_libraries as system

    missing, installer = system.missing_libraries(), system.installer()
    if installer is None:
        if missing:
            sys.exit(f"Qt lacks some libraries. {system.cure(missing)}")
        return
    packages = system.packages_of(missing, installer)
    needs_venv = not (shutil.which("uv") or importlib.util.find_spec("ensurepip"))
    if installer == "apt-get" and needs_venv:  # Debian ships it apart
        packages.append(f"python3.{sys.version_info.minor}-venv")
    if packages:
        print(f"Installing system packages: {' '.join(packages)}", flush=True)
        as_root = [] if os.geteuid() == 0 else ["sudo"]
        if installer == "apt-get":
            run(*as_root, installer, "update")
        run(*as_root, installer, *system.INSTALLERS[installer], *packages)


def install_environment() -> None:
    stamp, version = ENVIRONMENT / "installed", (ROOT / ".python-version").read_text().strip()
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT) + version.encode()).hexdigest()
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"Installing into {ENVIRONMENT}. The first time, this takes a few minutes.", flush=True)
    uv = find_uv()
    if not answer(PROGRAMS / "python", "--version").startswith(f"Python {version}."):
        run(uv, "venv", "--clear", "--python", version, ENVIRONMENT)
    install = [uv, "pip", "install", "--python", str(ENVIRONMENT), "--only-binary", ":all:"]
    torch = torch_options(sys.platform, answer("nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader"))
    if torch and not answer(*install, "--dry-run", "--no-deps", "--reinstall", "torch", *torch):
        print("PyTorch's own builds cannot be reached, so the general one is installed.", flush=True)
        torch = []
    # Python would otherwise compile each library at its first use, and no other thread runs meanwhile.
    run(*install, "--compile-bytecode", "--editable", ".[dev]", "uv", *torch, folder=ROOT)
    stamp.write_text(wanted)


def find_uv() -> str:
    """The one on the path, or else a copy of our own."""
    own = UV_ENVIRONMENT / BIN
    if not (shutil.which("uv") or shutil.which("uv", path=str(own))):
        run(sys.executable, "-m", "venv", "--clear", UV_ENVIRONMENT)
        run(own / "python", "-m", "pip", "install", "--quiet", "--only-binary", ":all:", "uv")
    return shutil.which("uv") or str(own / "uv")


def torch_options(system: str, capabilities: str) -> list[str]:
    """What makes uv take the build of PyTorch that suits. `capabilities` has a line for each NVIDIA card."""
    if system == "darwin":  # there is only one
        return []
    cards = [float(line) for line in capabilities.split() if line.replace(".", "", 1).isdecimal()]
    if not cards:
        return ["--torch-backend=cpu"]
    return ["--torch-backend=auto"] if max(cards) >= OLDEST_CAPABILITY else ["--torch-backend=cu126", "torch<2.15"]


def answer(*command: "str | Path") -> str:
    """What a command prints; empty if it is missing, fails, or takes over a minute."""
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=60, check=True)
    except (OSError, subprocess.SubprocessError):
        return ""
    return done.stdout + done.stderr


def run(*command: "str | Path", folder: "Path | None" = None) -> None:
    try:
        status = subprocess.call([str(part) for part in command], cwd=folder)
    except FileNotFoundError:
        sys.exit(f"{command[0]} was not found, so this cannot run: {' '.join(map(str, command))}")
    if status:
        sys.exit(status)


if __name__ == "__main__":
    main()
