import shutil

import pytest

from core.project.project import Project


@pytest.fixture
def copy(trained, tmp_path):
    with Project(shutil.copytree(trained, tmp_path / "copy")) as project:
        yield project
