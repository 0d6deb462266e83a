import errno
import os
import stat
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from safetensors.numpy import save_file

from core.errors import TleapError
from core.project import atomic_write as module
from core.project.atomic_write import atomic_write, sweep_drafts


@pytest.fixture
def scanner(monkeypatch):
    """Renames fail, as on Windows, while `scanner["busy"]` is above 0."""
    state, replace = {"busy": 0}, Path.replace

    def held(source, target):
        state["busy"] -= 1
        if state["busy"] >= 0:
            raise PermissionError(13, "Access is denied", str(source))
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", held)
    monkeypatch.setattr(module.time, "sleep", lambda _: None)
    return state


def write_model(target):
    with atomic_write(target) as draft:
        draft.mkdir()
        save_file({"a": np.zeros(3)}, draft / "weights.safetensors")


@pytest.mark.skipif(os.name != "posix", reason="Windows has no umask")
@pytest.mark.parametrize("umask", [0o002, 0o022, 0o077])
def test_weights_get_the_permissions_of_any_other_new_file(tmp_path, umask):
    before = os.umask(umask)
    try:
        write_model(tmp_path / "model")
    finally:
        os.umask(before)
    (weights,) = (tmp_path / "model").iterdir()
    assert stat.S_IMODE(weights.stat().st_mode) == 0o666 & ~umask


def test_a_rename_is_tried_again(tmp_path, scanner):
    scanner["busy"] = 4
    write_model(tmp_path / "model")
    assert [path.name for path in tmp_path.rglob("*")] == ["model", "weights.safetensors"]


def test_finished_work_that_cannot_be_renamed_is_kept_and_named_later(tmp_path, scanner):
    scanner["busy"] = 1000
    with pytest.raises(TleapError, match=r"model: another program.*kept"):
        write_model(tmp_path / "model")
    (draft,) = tmp_path.glob("*.draft")
    os.utime(draft, (0, 0))
    sweep_drafts(tmp_path)
    assert (draft / "weights.safetensors").exists()
    scanner["busy"] = 0
    sweep_drafts(tmp_path)
    assert [path.name for path in tmp_path.rglob("*")] == ["model", "weights.safetensors"]


def test_a_librarys_own_error_on_a_full_disk_says_that_the_disk_is_full(tmp_path, monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=0))
    with pytest.raises(OSError) as caught, atomic_write(tmp_path / "model"):
        raise RuntimeError("could not serialise")
    assert (caught.value.errno, caught.value.filename) == (errno.ENOSPC, str(tmp_path / "model"))
