import os
from pathlib import Path

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

import pytest
from hypothesis import settings

from core.jobs import local, starting
from core.pose.models import TrainSettings
from core.project.project import Project
from core.synthetic.clips import Walk, write_walk
from tests.helpers import SMALL, imported

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ.get("TLEAP_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip(f"the public data sets are not in {folder}; set TLEAP_DATA")
    return folder


@pytest.fixture(autouse=True)
def without_the_starter(request, monkeypatch):
    """The starter is slow, so training begins with it only in the tests that are marked for it."""
    if not request.node.get_closest_marker("starter"):
        monkeypatch.setattr(starting, "FEW_FRAMES", 0)
        monkeypatch.setattr(starting, "FEW_FRAMES_OF_A_QUADRUPED", 0)


@pytest.fixture
def project(tmp_path):
    with Project.create(tmp_path / "project") as project:
        yield project


@pytest.fixture(scope="session")
def cows(tmp_path_factory):
    """Nine small synthetic clips. All but cow0 have a CVAT export."""
    folder = tmp_path_factory.mktemp("cows")
    for seed in range(9):
        write_walk(Walk(seed, frames=40, size=SMALL), folder / f"cow{seed}.mp4", 2 if seed else None)
    return folder


@pytest.fixture(scope="session")
def trained(tmp_path_factory, cows):
    """The folder of a project with the cows and one model. Copy it before changing it."""
    with Project.create(tmp_path_factory.mktemp("trained")) as project:
        imported(project, cows)
        local.train(project, TrainSettings(schedule=0.35))
        return project.folder
