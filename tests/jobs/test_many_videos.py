"""Long queues, other machines, and what a job may touch."""

import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import ExitStack

import numpy as np
import pytest
from platformdirs import user_cache_path

from core.errors import TleapError
from core.jobs import local, messages
from core.learning.inference.loading import can_compile
from core.pose.models import TrainSettings
from core.project.project import Project
from core.synthetic.clips import Walk, write_walk
from tests.helpers import SMALL, imported, write_numbered

MAIN = "from core.cli.main import main; main()"
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX limits and signals")


def parts(project):
    return {path: path.stat().st_mtime_ns for path in project.predictions.folder.rglob("*.h5")}


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@posix
def test_200_clips_are_one_queue_that_survives_a_kill_a_bad_file_and_few_file_handles(copy, tmp_path):
    clip = write_numbered(tmp_path / "clip.mp4", 2).read_bytes()
    (tmp_path / "clips").mkdir()
    for number in range(200):  # an empty box at the end makes each a video of its own
        (tmp_path / "clips" / f"{number}.mp4").write_bytes(clip + b"\0\0\0\x0cfree" + number.to_bytes(4))
    imported(copy, tmp_path / "clips")
    bad = tmp_path / "clips" / "100.mp4"
    bad.write_bytes(bytes(bad.stat().st_size))
    limit = "import resource; resource.setrlimit(resource.RLIMIT_NOFILE, (100, 100)); "
    command = [sys.executable, "-c", limit + MAIN, "predict", copy.folder]
    with subprocess.Popen(command) as first:
        wait_until(lambda: len(parts(copy)) >= 20)
        first.kill()
    before = parts(copy)
    assert len(before) < 180

    second = subprocess.run(command, capture_output=True, text=True)
    (error,) = (line for line in second.stderr.splitlines() if line.startswith("Error"))
    assert second.returncode == 1 and "100.mp4" in error
    model, videos = copy.current_model().id, copy.videos()
    assert [video.name for video in videos if copy.predictions.missing(model, video)] == ["100.mp4"]
    assert len(videos) == 209 and parts(copy).items() >= before.items()


@posix
def test_a_cluster_that_loses_a_worker_gives_the_same_as_a_local_run(copy, tmp_path):
    distributed = pytest.importorskip("distributed")
    (tmp_path / "more").mkdir()
    for seed in range(20, 23):
        write_walk(Walk(seed, frames=60, size=SMALL), tmp_path / "more" / f"{seed}.mp4", None)
    imported(copy, tmp_path / "more")
    with Project(shutil.copytree(copy.folder, tmp_path / "here")) as here:
        assert local.predict(here) == []
        model = here.current_model().id
        expected = [here.predictions.read_frames(model, video).table for video in here.videos()]

    with ExitStack() as stack:
        scheduler_alone = distributed.LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0")
        cluster = stack.enter_context(scheduler_alone)
        address, workers = cluster.scheduler_address, {}
        for name in "ab":
            options = ["--name", name, "--nthreads", "1", "--no-nanny", "--no-dashboard", "--host", "127.0.0.1"]
            command = [sys.executable, "-m", "distributed.cli.dask_worker", address, *options]
            workers[name] = stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
            stack.callback(workers[name].kill)
        wait_until(lambda: sorted(worker.name for worker in [*cluster.scheduler.workers.values()]) == [*workers])
        interrupted = []

        def kill_one(event):
            if isinstance(event, messages.PredictProgress) and not interrupted:
                busiest = max(cluster.scheduler.workers.values(), key=lambda worker: len(worker.processing))
                interrupted.append((workers[busiest.name], len(busiest.processing)))
                workers[busiest.name].kill()

        assert local.predict(copy, listen=kill_one, scheduler=address) == []
        ((victim, tasks),) = interrupted
        assert tasks > 0 and victim.wait() == -signal.SIGKILL

    for video, own in zip(copy.videos(), expected, strict=True):
        found = copy.predictions.read_frames(model, video)
        assert found.done.all() and np.array_equal(found.table.frame, own.frame)
        assert np.array_equal(found.table.xy, own.xy, equal_nan=True)
        assert np.array_equal(found.table.confidence, own.confidence, equal_nan=True)
    assert sum(map(len, expected)) > 0.8 * sum(video.info.frames for video in copy.videos())


def test_an_address_that_is_none_is_named(copy):
    pytest.importorskip("distributed")
    with pytest.raises(TleapError, match=r"nonsense://x: no Dask scheduler"):
        local.predict(copy, scheduler="nonsense://x")


def test_a_model_trained_on_a_server_comes_back_without_replacing_the_labels(trained, cows, tmp_path):
    def copy_to(machine, source):
        """With the media beside it, as they were."""
        shutil.copytree(cows, tmp_path / machine / cows.name)
        return shutil.copytree(source, tmp_path / machine / trained.name)

    server, laptop = copy_to("server", trained), copy_to("laptop", trained)
    subprocess.run([sys.executable, "-c", MAIN, "train", server, "--schedule", "0.002"], check=True)
    with Project(server) as remote, Project(laptop) as project:
        card, video = remote.current_model(), project.videos()[1]
        assert remote.locate(video).is_relative_to(tmp_path / "server")
        project.put_labels("Meanwhile", video.id, {1: project.video_labels(video.id)[0]})
        shutil.copytree(remote.models.folder, project.models.folder, dirs_exist_ok=True)
        assert project.predictors().named(card.id) == card and 1 in project.video_labels(video.id)
    whole = copy_to("back", server)
    shutil.rmtree(tmp_path / "server")
    with Project(whole) as project:
        assert project.current_model() == card and card.parent
        assert local.evaluate(project, [card])[1][0].errors.pck(0.2) > 70


def test_training_and_predicting_reach_for_no_network_and_leave_no_trace_of_telemetry(copy, tmp_path):
    guard = (
        "import os, sys\n"
        "def refuse(event, _):\n"
        "    if event in ('socket.connect', 'socket.getaddrinfo', 'socket.sendto'):\n"
        "        os._exit(99)\n"
        "sys.addaudithook(refuse)\n"
    )
    from huggingface_hub.constants import HF_HUB_CACHE

    home = tmp_path / "home"
    home.mkdir()
    # OpenVINO keeps quiet where it sees CI, which would hide a fault.
    own = {name: value for name, value in os.environ.items() if name != "CI" and "TELEMETRY" not in name}
    own |= {"HOME": str(home), "XDG_CACHE_HOME": str(user_cache_path()), "HF_HUB_CACHE": HF_HUB_CACHE}
    work = (
        "from core.jobs import local; from core.pose.models import TrainSettings\n"
        "from core.project.project import Project; from pathlib import Path\n"
        "project = Project(Path(sys.argv[1]))\n"
        "local.train(project, TrainSettings(schedule=0.001, starter=False), fresh=True)\n"
        "local.predict(project, project.videos()[:1])\n"
        "from core.learning.backends.graph_export import GraphSpec, export\n"
        "export(GraphSpec('fusion', 'forward', (1, 9, 2, 4), 2, 'resnet18'))\n"
    )
    subprocess.run([sys.executable, "-c", guard + work, copy.folder], env=own, check=True)
    assert [path for path in home.rglob("*") if path.is_file()] == []


def test_predicting_on_a_cpu_does_not_load_torch(copy):
    from core.learning.hardware import may_have_gpu

    if may_have_gpu() or not can_compile(TrainSettings()):
        pytest.skip("this machine predicts with torch")
    local.predict(copy, copy.videos()[:1])
    script = f"import atexit, sys; atexit.register(lambda: print('torch' in sys.modules)); {MAIN}"
    done = subprocess.run([sys.executable, "-c", script, "predict", copy.folder], capture_output=True, text=True)
    assert done.stdout.splitlines()[1:] == ["False"] and "OpenVINO" in done.stderr
