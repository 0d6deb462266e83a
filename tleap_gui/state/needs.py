"""What a project still lacks before a tab has something to show, and the commands that supply it."""

from dataclasses import dataclass, field

from core.errors import counted
from core.jobs.prepare import MIN_FRAMES
from core.pose.splits import Split
from core.project import starter
from tleap_gui.state.studio import Studio


@dataclass(frozen=True)
class Need:
    text: str
    commands: dict[str, str] = field(default_factory=dict)
    """The names of commands, by the titles of their buttons. The first is the usual choice."""
    title: str = ""
    """With a title it stands in for the tab, which would be empty. Without, it is a line above the tab."""


VIDEOS = Need(
    "Drop videos, image folders or labels from CVAT, DeepLabCut or SLEAP on this window. You will see a preview "
    "before anything is added.\n\nThen label a few frames, train a model, and let it label the rest.",
    {"Import videos or labels…": "import", "Read how to begin": "manual"},
    "Begin with your videos",
)
COWS = Need(
    "Choose a folder of videos in which animals walk past, one at a time, filmed from the side. "
    "The animals to check are then listed here, each with the signs that it shows.",
    {"Screen a folder of videos…": "screen"},
    "No animals screened yet",
)
SCREENING = Need("The animals are listed here as soon as their videos are measured.", title="Screening the animals")
_LABEL = {"Find frames to label": "suggest"}
_TEST_SET = Need(
    "There is no test set with labels. For a fair score, set aside a labelled video that no model has trained on.",
    {"Choose test videos": "project_tab"} | _LABEL,
)


def _towards_a_model(studio: Studio) -> Need:
    """The next step of a project that has videos and no model of its own."""
    session, labelled = studio.session, studio.session.labelled.total()
    if studio.jobs.training:
        return Need("The first model is training. Its points will appear on the videos, and you can work meanwhile.")
    if session.skeleton is None:
        commands = {"Import labels…": "import", "Choose keypoints on the Video tab": "video_tab"}
        return Need("Import your labels, or choose the keypoints that you will label.", commands)
    if not labelled:
        text = "No frame is labelled yet. Label a few varied ones, and a model can learn from them."
        return Need(text, _LABEL | {"Import labels…": "import"})
    text = f"You have {counted(labelled, 'labelled frame')}."
    if labelled < MIN_FRAMES and not starter.knows(session.skeleton):
        return Need(f"{text} Label at least {MIN_FRAMES}, and then train a model.", _LABEL)
    return Need(f"{text} Train a model, and it will put points on all the others.", {"Train a model": "train"} | _LABEL)


def for_video(studio: Studio) -> Need | None:
    """Nothing where the starter is about to propose poses."""
    session = studio.session
    if session.predictors.every or session.skeleton is None or session.video is None:
        return None
    proposing = studio.starter.wanted and starter.knows(session.skeleton) and not studio.starter.problem
    return None if proposing else _towards_a_model(studio)


def for_results(studio: Studio) -> Need | None:
    if studio.session.predictors.imported:
        return None if _has_test_set(studio) else _TEST_SET
    return _for_scores(studio, "No score yet", "This tab shows how often a model agrees with your labels.")


def for_occlusion(studio: Studio) -> Need | None:
    about = "This tab hides parts of the animal behind bars, and shows how well a model still finds them."
    return _for_scores(studio, "No model to test yet", about)


def for_analysis(studio: Studio) -> Need | None:
    session = studio.session
    if session.predictors.every:
        return None
    about = "Gait and behaviour are measured from a pose in every frame."
    if not session.labelled.total():
        return _without_model(studio, "Nothing to measure yet", about)
    if any(2 * session.labelled[video.id] > video.info.frames for video in session.videos.values()):
        return None  # labels this dense can be measured without a model
    return _without_model(studio, "", about)


def _for_scores(studio: Studio, title: str, about: str) -> Need | None:
    """With a test set, even the starter's proposals have a score."""
    models = studio.session.models
    if models and _has_test_set(studio):
        return None
    return _without_model(studio, title, about) if all(card.only_proposes for card in models) else _TEST_SET


def _without_model(studio: Studio, title: str, about: str) -> Need:
    step = _towards_a_model(studio)
    return Need(("\n\n" if title else " ").join((about, step.text)), step.commands, title)


def _has_test_set(studio: Studio) -> bool:
    session = studio.session
    return any(session.labelled[video.id] and video.membership.holds(Split.TEST) for video in session.videos.values())
