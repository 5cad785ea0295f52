"""This version against another, in CPU seconds. The two take turns, so that load hits both."""

import json
import os
import resource
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import geometric_mean, median

import pyarrow as pa
from measure import ROOT, planted_table, sections, show
from pyarrow import csv

# It runs under either version, and answers each line with the seconds and the result of a job.
WORKER = """
import json, sys, time, tomllib
from functools import cache
from pathlib import Path
import pandas as pd
import abduce

def same_work(**options):
    try:
        abduce.inspect(pd.DataFrame({"x": [1, 2]}), missing_conditions=False)
    except abduce.InputError:
        return options | {"max_conditions": 4}
    return options | {"max_conditions": 4, "missing_conditions": False}

@cache
def solving(path):
    options = tomllib.loads(Path(path).read_text())
    frame, options = pd.read_csv(Path(path).parent / options.pop("data")), same_work(**options)
    return lambda: abduce.solve(abduce.Problem.from_table(frame, threads=1, **options)).best.score

def reading(path):
    options = same_work(target="y")
    return lambda: abduce.read(path, **options).context.conditions

for line in sys.stdin:
    name, path = json.loads(line)
    job = globals()[name](path)
    started = time.process_time()
    result = job()
    print(json.dumps([time.process_time() - started, result]), flush=True)
"""


def environments(arguments):
    return [os.environ | {"PYTHONPATH": str(src)} for src in (arguments.other, ROOT / "src")]


@contextmanager
def workers(arguments):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with ExitStack() as stack:
        yield [
            stack.enter_context(subprocess.Popen([sys.executable, "-c", WORKER], env=env, **pipes))
            for env in environments(arguments)
        ]


def asked(worker, *job):
    print(json.dumps(job), file=worker.stdin, flush=True)
    return json.loads(worker.stdout.readline())


def compared(name, pair, job, path, rounds):
    """Show both versions' seconds, and return their ratio."""
    runs = [[asked(worker, job, str(path)) for worker in pair] for _ in range(rounds)]
    if abs(runs[0][0][1] - runs[0][1][1]) > 1e-9:
        sys.exit(f"The versions disagree on {name}: {runs[0]}")
    other, own = (min(run[side][0] for run in runs) for side in (0, 1))
    show(name, other, own, other / own)
    return other / own


def frames(arguments):
    """From a DataFrame to a result: table, the other's seconds, these, their ratio"""
    paths = sorted(arguments.tables.glob("*.toml"))
    with workers(arguments) as pair:
        ratios = [compared(path.stem, pair, "solving", path, 7) for path in paths]
    show("geometric mean", geometric_mean(ratios))


def files(arguments):
    """From a generated file to a problem: file, the other's seconds, these, their ratio"""
    for rows in arguments.rows:
        with tempfile.TemporaryDirectory() as folder:
            frame, path = planted_table(rows), Path(folder, "table")
            frame.to_parquet(path.with_suffix(".parquet"))
            csv.write_csv(
                pa.table(frame), path.with_suffix(".csv"), csv.WriteOptions(quoting_style="none")
            )
            del frame
            for ending in (".parquet", ".csv"):
                with workers(arguments) as pair:
                    rounds = 3 if rows <= 10**6 else 1
                    compared(
                        f"{rows:,} {ending}", pair, "reading", path.with_suffix(ending), rounds
                    )


def start_up(arguments):
    """A small solve as a whole process: the other's seconds, these, their ratio"""
    command = [sys.executable, "-m", "abduce", "solve", ROOT / "instances" / "groups.toml"]

    def spent():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    def seconds(env):
        before = spent()
        subprocess.run(command, env=env, capture_output=True, check=True)
        return spent() - before

    with tempfile.TemporaryDirectory() as folder:
        # An installed package has its bytecode, which the first round writes.
        cached = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": folder}
        runs = [[seconds(env | cached) for env in environments(arguments)] for _ in range(8)][1:]
    other, own = map(median, zip(*runs, strict=True))
    show(other, own, other / own)


def add_arguments(parser):
    parser.add_argument("other", type=Path, help="the src folder of the other version")
    parser.add_argument(
        "--tables", type=Path, default=ROOT / "instances", help="a folder of instance files"
    )
    parser.add_argument("--rows", type=int, nargs="+", default=[10**6, 10**7])


if __name__ == "__main__":
    sections(__doc__, [frames, files, start_up], add_arguments)
