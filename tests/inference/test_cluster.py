"""A real Dask scheduler and two worker processes, on loopback."""

import json
import socket
import subprocess
import sys
import time

import distributed
import numpy as np
import pytest

import abduce


def dask(*words):
    command = [sys.executable, "-m", "dask", *words, "--host", "127.0.0.1", "--no-dashboard"]
    return subprocess.Popen(
        [*command, "--dashboard-address", "127.0.0.1:0"], stderr=subprocess.DEVNULL
    )


@pytest.fixture
def cluster(tmp_path):
    file = tmp_path / "scheduler.json"
    processes = [dask("scheduler", "--port", "0", "--scheduler-file", str(file))]
    try:
        for _ in range(600):
            if file.exists() and file.read_text().rstrip().endswith("}"):
                break
            time.sleep(0.1)
        address = json.loads(file.read_text())["address"]
        options = ("--nthreads", "1", "--no-nanny", "--local-directory", str(tmp_path))
        processes += [dask("worker", address, *options) for _ in range(2)]
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_that_loses_a_worker_gives_the_same_answers(cluster, survey):
    address, workers = cluster
    problem = survey.take(np.arange(0, 944, 8)).with_options(max_conditions=2)

    def end_a_worker(task, detail, share):
        if task == "Permuting" and 0.2 < share < 0.9:
            workers[0].kill()

    options = {"permutations": 3000, "bootstraps": 6}
    far = abduce.test(problem, scheduler=address, progress=end_a_worker, **options)
    near = abduce.test(problem, threads=1, **options)
    assert workers[0].poll() is not None
    assert far.test == near.test
    assert 1 / 3001 < far.p_value < 1
    assert far.stability.rows.equals(near.stability.rows)
    tunings = [
        abduce.solve(problem, regularize="auto", scheduler=s).fits[0].tuning
        for s in (address, None)
    ]
    assert np.array_equal(tunings[0].scores, tunings[1].scores)


def test_an_unreachable_scheduler_is_a_clear_error(survey):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(abduce.InputError, match="No Dask scheduler answers"):
            abduce.test(survey, scheduler=f"tcp://127.0.0.1:{closed.getsockname()[1]}")
