"""DeepLabCut's open-field example: five folds of consecutive images, and the mean error over all placed points."""

from dataclasses import replace

import numpy as np

from benchmarks.common import DATA, add, benchmark, errors_of
from core.pose.splits import Block, Membership, Split
from core.project.project import Project
from core.project.records import Video

FOLDER = DATA / "peer-files" / "deeplabcut" / "openfield"
IMAGES, VIDEO = FOLDER / "labeled-data" / "m4s1", FOLDER / "videos" / "m3v1mp4.mp4"
FOLDS = 5


def add_fold(project: Project, fold: int) -> Video:
    """The labelled images, with one fifth of them as the test set."""
    if not project.videos():
        add(project, [FOLDER / "labeled-data"])
        (stills,) = project.videos()
        start, stop = (stills.info.frames * n // FOLDS for n in (fold, fold + 1))
        split = Membership(blocks=(Block(start, stop, Split.TEST),), settled=True)
        project.put_split("Hold out a fold", [replace(stills, membership=split)])
    return project.find_videos(IMAGES.name)[0]


def main() -> None:
    with benchmark(__doc__, minutes=5) as run:
        pixels = []
        for fold in range(FOLDS):
            with run.project(f"fold{fold}") as project:
                add_fold(project, fold)
                pixels.append(errors_of(project, run.train(project)).pixels)
                run.report(f"Fold {fold + 1}, px", float(pixels[-1].mean()))
        run.report(f"Mean error of {sum(map(len, pixels))} points, px", np.concatenate(pixels).mean(), most=2.6)


if __name__ == "__main__":
    main()
