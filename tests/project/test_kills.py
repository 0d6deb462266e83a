from benchmarks.kills import KillTrial


def test_nothing_is_lost_when_the_app_or_its_worker_is_killed(trained, tmp_path):
    trial = KillTrial(tmp_path, trained, seed=1)
    trial.run({"edit": 4, "import": 3, "export": 3, "predict": 2, "train": 1})
    assert not +trial.faults and trial.acknowledged > 4
