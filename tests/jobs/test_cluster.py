"""A cluster's connections and losses. No model is run, so the workers' task is a stand-in."""

import threading
from contextlib import contextmanager

import pytest

from core.errors import TleapError
from core.jobs import cluster as module
from core.jobs import local
from core.pose.presets import load_skeleton
from tests.helpers import add_model, imported, write_numbered

distributed = pytest.importorskip("distributed")
started, release = threading.Event(), threading.Event()


def wait_for_release(job):
    started.set()
    release.wait(20)
    return []


@pytest.fixture
def predict(project, tmp_path, monkeypatch):
    project.set_skeleton(load_skeleton("mouse"))
    imported(project, write_numbered(tmp_path / "a.mp4"))
    model = add_model(project)
    monkeypatch.setattr(module, "_predict", wait_for_release)
    for name in ("_POLL_SECONDS", "_LOST_WORKERS_SECONDS"):
        monkeypatch.setattr(module, name, 0.05)
    started.clear()
    release.clear()
    yield lambda scheduler: local.predict(project, model=model, scheduler=scheduler)
    release.set()


@contextmanager
def loopback(workers, **options):
    options = {"protocol": "tcp", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"} | options
    with distributed.LocalCluster(n_workers=workers, threads_per_worker=1, processes=False, **options) as cluster:
        yield cluster


def test_prediction_ends_when_the_workers_are_gone(predict):
    def end_wall_time():
        started.wait(20)
        threading.Timer(0.3, cluster.sync, [cluster.workers[0].close], {"executor_wait": False}).start()

    with loopback(1) as cluster:
        threading.Thread(target=end_wall_time).start()
        with pytest.raises(TleapError, match="all its workers are gone"):
            predict(cluster.scheduler_address)


def test_prediction_ends_when_no_worker_ever_comes(predict, monkeypatch):
    monkeypatch.setattr(module, "_FIRST_WORKER_SECONDS", 0.2)
    with loopback(0) as cluster, pytest.raises(TleapError, match="no worker has started"):
        predict(cluster)


def test_a_cluster_with_tls_serves_only_those_with_its_key(predict):
    pytest.importorskip("cryptography")
    release.set()
    with loopback(1, security=True, protocol="tls") as cluster:
        with pytest.raises(TleapError, match="must name its keys"):
            predict(cluster.scheduler_address)
        assert not started.is_set()
        assert predict(cluster) == [] and started.is_set()
