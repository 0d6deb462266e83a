"""cattle-chute: every point imports, and the score on passes that training never saw, with and without context."""

from benchmarks.common import DATA, add, benchmark, errors_of, share_without_animal, without_context
from core.pose.labels import State
from core.pose.splits import Split


def main() -> None:
    with benchmark(__doc__, minutes=5) as run, run.project() as project:
        add(project, [DATA / "cattle-chute"])
        poses = [pose for frames in project.labels().values() for found in frames.values() for pose in found.poses]
        run.report("Points", sum(int(pose.positioned.sum()) for pose in poses), least=5192, most=5192)
        run.report("Occluded", sum((pose.state == State.OCCLUDED).sum() for pose in poses), least=454, most=454)
        model = run.train(project)
        test = [video for video in project.videos() if video.membership.split == Split.TEST]
        passes = {video.subject for video in test}
        seen = {video.subject for video in project.videos() if video.id in model.trained_on}
        errors = errors_of(project, model)
        print(f"Test set: {', '.join(sorted(passes))}; {len(errors.frames)} frames, {len(errors)} points")
        run.report("Test passes that were trained on", len(passes & seen), most=0)
        single = without_context(project, model)
        for card, found in ((model, errors), (single, errors_of(project, single))):
            run.report(f"{card.title}: PCKh@0.2", found.pck(0.2))
            run.report("  visible points", found.pck(0.2, ~found.occluded))
            run.report(f"  {found.occluded.sum()} occluded points", found.pck(0.2, found.occluded))
        run.report('Test frames with "no animal", %', share_without_animal(project, model, test), most=0.5)


if __name__ == "__main__":
    main()
