"""How long each kind of question takes, and model audits beside two slice finders.

The data are those of study_targets.py, generated. Each peer is installed into an environment of its
own.
"""

import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from benchmark_peers import ONE_THREAD, interpreter
from measure import ROOT, sections, show
from study_targets import table

import abduce

TIMED = [
    "adjusted",
    "survival",
    "trial",
    "trial, survival",
    "observational",
    "slope",
    "false-positive",
    "ranks",
]
PEERS = ("sliceline", "divexplorer")


def clocked(function, *arguments):
    """The result, its wall seconds and its CPU seconds."""
    wall, cpu = time.perf_counter(), time.process_time()
    return function(*arguments), time.perf_counter() - wall, time.process_time() - cpu


def answer(frame, options):
    result = abduce.solve(abduce.Problem.from_table(frame, **options))
    return result, str(result)


def questions(arguments):
    """From a DataFrame to the printed default answer: fitting, the proof, and `expected`."""
    show("question", "rows", "seconds", "CPU seconds", "status", "description")
    for question in TIMED:
        # The libraries of its models load here.
        answer(*table(question, 300, True, 0))
        for rows in arguments.rows:
            (result, _), wall, cpu = clocked(answer, *table(question, rows, True, 0))
            show(question, f"{rows:,}", wall, cpu, result.status, result.best.description)


def _binned(frame):
    """Quintiles, as labels: all that the peers can take."""
    covariates = frame.drop(columns=["y", "p"])
    return covariates.apply(
        lambda cells: pd.factorize(pd.qcut(cells, 5) if cells.nunique() > 10 else cells)[0]
    )


def _run_peer(peer, path, arguments):
    """Its wall and CPU seconds and the rows of its slice, unless it runs out of time."""
    python = interpreter(arguments.environments, peer)
    command = [python, ROOT / "scripts" / "slice_runner.py", peer, path]
    try:
        output = subprocess.check_output(
            command, env=os.environ | ONE_THREAD, timeout=arguments.limit
        )
    except subprocess.TimeoutExpired:
        return None
    return *map(float, output.split()[-2:]), np.load(path.with_suffix(".npy"))


def _race(metric, rows, path, arguments):
    frame, options = table(metric, rows, True, 0)
    bins, options = _binned(frame), options | {"threads": 1}
    labelled = bins.assign(y=frame.y, p=frame.p)
    entries = {
        "abduce, same bins": (labelled, options | {"nominal": list(bins), "max_conditions": 4}),
        "abduce, every threshold": (frame, options),
    }

    def solved(data, own):
        return abduce.solve(abduce.Problem.from_table(data, **own))

    for name, entry in entries.items():
        result, wall, cpu = clocked(solved, *entry)
        show(metric, f"{rows:,}", name, wall, cpu, result.score)
    # The peers get just the rows that the metric counts.
    weights = result.problem.weights()
    errors = (frame.y != frame.p)[weights.index].to_numpy(int)
    np.savez(path, bins=bins.loc[weights.index].to_numpy(), errors=errors)
    for peer in PEERS:
        if (found := _run_peer(peer, path, arguments)) is None:
            show(metric, f"{rows:,}", peer, f"stopped after {arguments.limit:g}", "-", "-")
        else:
            show(metric, f"{rows:,}", peer, *found[:2], float(weights[found[2]].sum()))


def peers(arguments):
    """Audits on the same bins, with at most 4 conditions and one thread."""
    show("metric", "rows", "program", "seconds", "CPU seconds", "score of its best slice")
    with tempfile.TemporaryDirectory() as folder:
        for metric in ("false-positive", "error"):
            for rows in arguments.peer_rows:
                _race(metric, rows, Path(folder, "table.npz"), arguments)


def add_arguments(parser):
    parser.add_argument("--rows", type=int, nargs="+", default=[10_000, 1_000_000])
    parser.add_argument("--peer-rows", type=int, nargs="+", default=[10_000, 50_000])
    parser.add_argument("--environments", type=Path, default=ROOT / ".peers")
    parser.add_argument("--limit", type=float, default=20.0, help="seconds for one run of a peer")


if __name__ == "__main__":
    sections(__doc__, [questions, peers], add_arguments)
