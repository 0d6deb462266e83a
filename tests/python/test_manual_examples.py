"""The manual's Python examples run as they are written, and so do those of earlier releases."""

import re
import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
import sleap_io

from core.jobs import local

HERE = Path(__file__).parent


@pytest.fixture
def run(cows, copy, tmp_path, monkeypatch):
    """Runs a page on three cows. To save minutes, it gets the tests' model, and trains only a few steps."""
    for folder, suffix in (("videos", ".mp4"), ("exports", ".xml")):
        (tmp_path / folder).mkdir()
        for day in (1, 2, 3):
            name = f"{411 + day}_2026-05-0{day}"
            content = (cows / f"cow{day}{suffix}").read_bytes()
            content = content.replace(f"cow{day}".encode(), name.encode()) if suffix == ".xml" else content
            (tmp_path / folder / f"{name}{suffix}").write_bytes(content)
    train = local.train

    def train_briefly(project, settings, *rest):
        shutil.copytree(copy.models.folder, project.models.folder, dirs_exist_ok=True)
        return train(project, replace(settings, minutes=None, schedule=0.002), *rest)

    def run(page):
        names = {}
        for code in re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL):
            exec(code, names)
        return names

    monkeypatch.setattr(local, "train", train_briefly)
    monkeypatch.chdir(tmp_path)
    return run


@pytest.mark.filterwarnings("ignore::tleap.TleapWarning")
def test_the_manuals_examples(run):
    found = run(HERE.parents[1] / "docs" / "python.md")
    assert found["poses"].xy.shape == (40, 1, 17, 2) and found["score"].pck > 70
    assert found["score"].by("keypoint")["points"].sum() == found["score"].points
    assert found["gait"]["subject"].tolist() == ["412", "413", "414"]
    assert found["gait"]["setting_cutoff"].tolist() == [0.5] * 3
    assert len(sleap_io.load_slp("poses.slp").videos) == 3


def test_the_examples_of_0_3_0(run):
    found = run(HERE / "examples-0.3.0.md")
    assert found["scores"][0].errors.pck(0.2) > 70 and found["track"].xy.shape == (40, 17, 2)
    assert pd.read_csv("points.csv")["video"].nunique() == len(pd.read_csv("gait.csv")) == 3
    assert Path("poses.nwb").stat().st_size > 40 * 17 * 2 * 4
