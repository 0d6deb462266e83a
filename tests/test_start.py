import pytest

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


def test_a_missing_program_gives_no_answer(tmp_path):
    assert answer(tmp_path / "nvidia-smi") == ""
