"""mouse-scales: accuracy on its test folder, and "no animal" on the empty arenas."""

import time
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

from benchmarks.common import DATA, add, benchmark, errors_of, share_without_animal
from core.pose.splits import Split
from core.project.project import Project
from core.project.records import Video

FEWEST_IMAGES = 10
"""Two recordings have only one and four test images, and their medians still show the mouse."""


def write_backgrounds(project: Project, test: Video, folder: Path) -> None:
    """The median image of each recording."""
    recordings = defaultdict(list)
    for frame, name in enumerate(test.info.images):
        recordings[name.split("_rgb")[0]].append(frame)
    media = project.media(test)
    assert media is not None
    folder.mkdir()
    with media.open() as reader:
        for name, frames in recordings.items():
            if len(frames) >= FEWEST_IMAGES:
                median = np.median([reader.read(frame) for frame in frames], axis=0).astype(np.uint8)
                cv2.imwrite(str(folder / f"{name}.png"), median[..., ::-1])


def main() -> None:
    with benchmark(__doc__, minutes=10) as run, run.project() as project:
        add(project, [DATA / "mouse-scales" / "train"])
        (test,) = add(project, [DATA / "mouse-scales" / "test"], Split.TEST)
        model = run.train(project)
        began = time.perf_counter()
        errors = errors_of(project, model)
        run.report("Images predicted and scored a second", test.info.frames / (time.perf_counter() - began))
        run.report("PCK@0.4", errors.pck(0.4), least=99)
        run.report("PCK@0.2", errors.pck(0.2), least=91)
        run.report('Test images with "no animal", %', share_without_animal(project, model, [test]), most=0.5)
        write_backgrounds(project, test, run.folder / "backgrounds")
        empty = add(project, [run.folder / "backgrounds"])
        name = f'{empty[0].info.frames} empty arenas with "no animal", %'
        run.report(name, share_without_animal(project, model, empty), least=95)


if __name__ == "__main__":
    main()
