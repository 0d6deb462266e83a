"""Set up everything that T-LEAP Studio needs, then open the demo, or run the tests with `test`.

It uses only the standard library, so that it runs on a fresh machine.
"""

import argparse
import hashlib
import importlib.util
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if sys.platform == "win32" else "bin")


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
    sys.path.insert(0, str(ROOT))
    from core import system_libraries as system

    missing, installer = system.missing_libraries(), system.installer()
    if installer is None:
        if missing:
            sys.exit(f"Qt lacks some libraries. {system.cure(missing)}")
        return
    packages = system.packages_of(missing, installer)
    if installer == "apt-get" and not importlib.util.find_spec("ensurepip"):  # Debian ships it apart
        packages.append(f"python3.{sys.version_info.minor}-venv")
    if packages:
        print(f"Installing system packages: {' '.join(packages)}", flush=True)
        as_root = [] if os.geteuid() == 0 else ["sudo"]
        if installer == "apt-get":
            run(*as_root, installer, "update")
        run(*as_root, installer, *system.INSTALLERS[installer], *packages)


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
