"""Run the `tleap` commands and the Python examples of the manual on synthetic animals: `python -m scripts.run_manual`.

Training budgets are cut to half a minute. Lines that name a cluster are left to the tests, which start one.
"""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from core.synthetic.clips import Walk, write_walk

ROOT = Path(__file__).resolve().parents[1]
_BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
_PAGES = (
    "README.md",
    *(
        f"docs/{name}.md"
        for name in (
            "first-hour-cows",
            "first-hour-mice",
            "commands",
            "python",
            "measures",
            "safety",
            "occlusion",
            "papers",
        )
    ),
)
_STAND_INS = {"mice": "herd"}
"""Labelling is done in the window, so the page on mice gets the project that the page on cows has made."""


def write_inputs(folder: Path) -> None:
    for name in ("videos", "exports"):
        (folder / name).mkdir()
    for number in range(8):
        video = folder / "videos" / f"{412 + number}_2026-05-{number + 1:02d}.mp4"
        write_walk(Walk(number, 90, (640, 360)), video, 3)
        video.with_suffix(".xml").rename(folder / "exports" / f"{video.stem}.xml")


def commands(page: Path) -> list[list[str]]:
    found = []
    for language, code in _BLOCK.findall(page.read_text("utf-8")):
        code = re.sub(r"(--minutes |minutes=)[\d.]+", r"\g<1>0.5", code).replace("\\\n", "")
        if language == "python":
            found.append([sys.executable, "-c", code])
        else:
            lines = (shlex.split(line, comments=True) for line in code.splitlines())
            found += [[_STAND_INS.get(word, word) for word in line] for line in lines if line[:1] == ["tleap"]]
    return found


def main() -> None:
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    with TemporaryDirectory() as folder:
        write_inputs(Path(folder))
        for page in _PAGES:
            for command in commands(ROOT / page):
                print(f"{page}: {shlex.join(command)[:150]}", flush=True)
                subprocess.run(command, cwd=folder, env=os.environ | {"PATH": path}, check=True)


if __name__ == "__main__":
    main()
