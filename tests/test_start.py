import pytest

from scripts import start
from scripts.start import answer, torch_options


@pytest.mark.parametrize(
    ("system", "cards", "options"),
    [
        ("linux", "", ["--torch-backend=cpu"]),
        ("win32", "8.6\n", ["--torch-backend=auto"]),
        ("linux", "6.1\n12.0\n", ["--torch-backend=auto"]),
        ("win32", "6.1\n", ["--torch-backend=cu126", "torch<2.15"]),
        ("darwin", "", []),
    ],
)
def test_each_machine_gets_the_pytorch_that_suits_it(system, cards, options):
    assert torch_options(system, cards) == options


def test_an_intel_mac_is_told_at_once(monkeypatch):
    monkeypatch.setattr("sys.argv", ["start.py", "setup"])
    monkeypatch.setattr("sys.platform", "darwin")
    monkeypatch.setattr("platform.machine", lambda: "x86_64")
    with pytest.raises(SystemExit, match="Mac with an Intel processor"):
        start.main()


@pytest.mark.parametrize("reachable", [True, False])
def test_pytorchs_own_builds_are_used_only_where_they_can_be_reached(monkeypatch, tmp_path, reachable):
    commands = []
    monkeypatch.setattr("sys.platform", "linux")
    monkeypatch.setattr(start, "ENVIRONMENT", tmp_path)
    monkeypatch.setattr(start, "find_uv", lambda: "uv")
    monkeypatch.setattr(start, "answer", lambda *command: "torch" if reachable and "--dry-run" in command else "")
    monkeypatch.setattr(start, "run", lambda *command, folder=None: commands.append(command))
    start.install_environment()
    assert ("--torch-backend=cpu" in commands[-1]) == reachable and "--only-binary" in commands[-1]
    assert "--compile-bytecode" in commands[-1]


def test_a_missing_program_gives_no_answer(tmp_path):
    assert answer(tmp_path / "nvidia-smi") == ""
