import os
import shutil
from pathlib import Path

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
if "PYTEST_XDIST_WORKER" in os.environ:  # a core each; the libraries read this when they are loaded
    os.environ["OMP_NUM_THREADS"] = "1"

import pytest
from filelock import FileLock
from hypothesis import settings

from core.jobs import describing, local, starting
from core.pose.models import TrainSettings
from core.project.project import Project
from core.synthetic.clips import Walk, write_walk
from tests.helpers import SMALL, imported

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """The first worker then trains the tests' model at once, while the other runs the tests that need none."""
    items.sort(key=lambda item: "trained" not in item.fixturenames)


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ.get("TLEAP_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip(f"the public data sets are not in {folder}; set TLEAP_DATA")
    return folder


@pytest.fixture(autouse=True)
def without_the_starter(request, monkeypatch):
    """The starter is slow, so only the tests that are marked for it train from it or let it choose first frames."""
    if not request.node.get_closest_marker("starter"):
        monkeypatch.setattr(starting, "FEW_FRAMES", 0)
        monkeypatch.setattr(starting, "FEW_FRAMES_OF_A_QUADRUPED", 0)
        monkeypatch.setattr(describing, "describe_frames", lambda *_: None)


@pytest.fixture
def project(tmp_path):
    with Project.create(tmp_path / "project") as project:
        yield project


@pytest.fixture(scope="session")
def made_once(tmp_path_factory):
    """Gives the folder that `fill` has filled. One of pytest-xdist's workers does that, and the others wait for it."""
    own = tmp_path_factory.getbasetemp()
    shared = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own

    def make(name, fill):
        folder, done = shared / name, shared / f"{name}.done"
        with FileLock(shared / f"{name}.lock"):
            if not done.exists():
                folder.mkdir()  # if another worker has failed at it, this fails at once
                fill(folder)
                done.touch()
        return folder

    return make


@pytest.fixture(scope="session")
def cows(made_once):
    """Nine small synthetic clips. All but cow0 have a CVAT export."""

    def draw(folder):
        for seed in range(9):
            write_walk(Walk(seed, frames=40, size=SMALL), folder / f"cow{seed}.mp4", 2 if seed else None)

    return made_once("cows", draw)


@pytest.fixture(scope="session")
def trained(made_once, cows):
    """The folder of a project with the cows and one model. All workers share it, so open only a copy."""

    def train(folder):
        with Project.create(folder) as project:
            imported(project, cows)
            local.train(project, TrainSettings(schedule=0.35))

    return made_once("trained", train)


@pytest.fixture
def copy(trained, tmp_path):
    with Project(shutil.copytree(trained, tmp_path / "copy")) as project:
        yield project
