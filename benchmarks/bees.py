"""Up to 29 bees in a picture, often touching: how many are found on another day, and how many of their points."""

from benchmarks.common import DATA, add, benchmark, score_of
from core.pose.splits import Split

BEES = DATA / "several-animals" / "bees"
PIXELS = 12


def main() -> None:
    with benchmark(__doc__, minutes=10) as run, run.project() as project:
        add(project, [BEES / "train.json"], Split.TRAIN)
        add(project, [BEES / "val.json"], Split.TEST)
        score = score_of(project, run.train(project))
        print(f"{score.detection.labelled} bees with {len(score.errors)} points")
        run.report("Recall, %", score.detection.recall, least=95)
        run.report("Precision, %", score.detection.precision, least=90)
        run.report(f"Labelled points within {PIXELS} px, %", 100 * (score.errors.pixels <= PIXELS).mean(), least=85)
        run.report("OKS mAP, %", score.detection.oks_map)


if __name__ == "__main__":
    main()
