"""Real processes that are really killed."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest

from robust_svar.studies import Study, VARDraw

SCRIPT = """
import os, signal
import numpy as np
from robust_svar.studies import Study, VARDraw

def noise(rng):
    return VARDraw(rng.normal(size=(5, 2)), np.zeros((2, 2)))

def logged(series):
    with open("fits.txt", "a+") as log:
        log.seek(0)
        if str(len(log.readlines())) == os.environ.get("KILL_AT"):
            os.kill(os.getpid(), signal.SIGKILL)
        print(series[0, 0], file=log)
    return series[:2]

Study(noise, logged, replications=20).run("store.jsonl").records.to_csv("records.csv")
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_a_killed_study_resumes_with_nothing_lost_or_repeated(tmp_path):
    def run(**environment):
        return subprocess.run([sys.executable, "-c", SCRIPT], cwd=tmp_path, env=os.environ | environment)

    assert run(KILL_AT="7").returncode == -signal.SIGKILL
    assert run().returncode == 0
    fits = (tmp_path / "fits.txt").read_text().splitlines()
    assert len(fits) == len(set(fits)) == 20
    assert list(pd.read_csv(tmp_path / "records.csv").dropna(subset="rmse")["replication"]) == list(range(20))


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_a_dask_cluster_gives_the_serial_results_though_a_worker_is_killed(tmp_path):
    distributed = pytest.importorskip("distributed")
    store, victim, caller = tmp_path / "store.jsonl", tmp_path / "victim", os.getpid()

    def noise(rng):
        return VARDraw(rng.normal(size=(5, 2)), np.zeros((2, 2)))

    def mortal(series):
        if os.getpid() != caller and not victim.exists():
            time.sleep(0.05)  # so that the work cannot end before the store has ten lines
            if len(store.read_bytes().splitlines()) > 10:
                with suppress(FileExistsError):  # the other worker came first
                    victim.touch(exist_ok=False)
                    victim.write_text(str(os.getpid()))
                    os.kill(os.getpid(), signal.SIGKILL)
        return series[:2]

    study = Study(noise, mortal, replications=150)
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with distributed.LocalCluster(**options, local_directory=str(tmp_path)) as cluster:
        with distributed.Client(cluster) as client:
            workers = set(client.run(os.getpid).values())
        records = study.run(store, client=cluster.scheduler_address).records
    assert int(victim.read_text()) in workers
    pd.testing.assert_frame_equal(records, study.run().records, check_exact=True)
    stored = [json.loads(line)["replication"] for line in store.read_text().splitlines()[1:]]
    assert sorted(stored) == list(range(150))
