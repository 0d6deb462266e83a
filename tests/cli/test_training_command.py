"""What `tleap train` says and asks for. A stand-in takes the place of the training itself."""

import shlex
from dataclasses import replace

import pytest
from typer.testing import CliRunner

from core.cli.main import app
from core.errors import TleapError
from core.jobs import local
from core.pose.models import Comparison, TrainSettings
from core.pose.presets import load_skeleton
from tests.helpers import add_model


@pytest.fixture
def card(project):
    """Of a stored model with another network than the default."""
    project.set_skeleton(load_skeleton("mouse"))
    card = replace(add_model(project), id="old", settings=TrainSettings("leap", depth=3))
    project.models.add(card, lambda path: path.touch())
    return card


def tleap(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def test_an_unfinished_run_gives_a_command_that_goes_on_with_its_network(project, card, monkeypatch):
    asked = []

    def train(_project, settings, fresh, _listen, _should_stop, parent):
        asked.append((settings, fresh, parent))
        return card if parent else replace(card, steps=25, steps_left=75)

    monkeypatch.setattr(local, "train", train)
    said = tleap("train", project.folder, "--minutes", 1)
    assert "unfinished: it had 25% of the usual length" in said and "More time should help" in said
    said = tleap(*shlex.split(said.partition("To go on: tleap")[2].splitlines()[0]), "--minutes", 2)
    assert said.startswith("Model old. It is now the current model.\nWhat to do next:")
    assert asked == [(TrainSettings(minutes=1), False, None), (TrainSettings("leap", 2, depth=3), False, card)]


def test_a_worse_model_is_kept_aside_with_a_command_that_makes_it_current(project, card, monkeypatch):
    project.set_current_model("model")
    monkeypatch.setattr(local, "train", lambda *_: replace(card, worse_than=Comparison("model", 40, 90, 12)))
    said = tleap("train", project.folder)
    assert "12 validation frames, it scores 40.0% and the current model 90.0%. So the current model stays." in said
    assert "old (current)" in tleap(*shlex.split(said.partition("anyway: tleap")[2]))


@pytest.mark.parametrize(("option", "message"), [("--fresh", "not afresh"), ("--no-context", "keeps this model's")])
def test_going_on_refuses_options_that_it_would_ignore(project, card, option, message):
    with pytest.raises(TleapError, match=message):
        tleap("train", project.folder, "--from", "old", option)
